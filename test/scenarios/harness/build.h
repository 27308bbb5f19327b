/* Builds a scenario's program as ./program, with its plugins, in the current folder. It is linked
 * with the copy of trace that is installed in the build folder. */
#ifndef SCENARIOS_BUILD_H
#define SCENARIOS_BUILD_H

#include "directives.h"
#include "scratch.h"
#include "variants.h"

#define PROGRAMS TEST_SOURCE_DIR "/test/scenarios/programs"
#define LINK_TRACE LINK_WITH_RPATH(STAGE)

struct program {
    const char *source;
    struct directives directives;
};

/* Reads the directives of a source file, whose `name` is relative to programs/. The lines of `more`
 * are added as further directives. If a directive on building is given twice, the later one
 * counts. */
struct program program_load(const char *name, const char *more);

void build_traced(const struct program *program, const struct variant *variant);
void build_untraced(const struct program *program, const struct variant *variant);

/* These build a traced program for a test that runs it by itself. `build` uses GCC at -O2. */
void build_as(const struct variant *variant, const char *name, const char *more);
void build(const char *name, const char *more);

#endif
