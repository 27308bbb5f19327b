/* Builds ./program and its plugins in the current folder, against the installed copy. */
#ifndef SCENARIOS_BUILD_H
#define SCENARIOS_BUILD_H

#include "directives.h"
#include "scratch.h"
#include "variants.h"

#define PROGRAMS TEST_SOURCE_DIR "/test/scenarios/programs"
#define LINK_TRACE "-L" STAGE "/lib -Wl,-rpath," STAGE "/lib -ltrace"

struct program {
    const char *source;
    struct directives directives;
};

/* `name` is relative to programs/. The lines of `more` follow the source's own directives. */
struct program program_load(const char *name, const char *more);

void build_traced(const struct program *program, const struct variant *variant);
void build_untraced(const struct program *program, const struct variant *variant);

/* For tests that run the program themselves: traced, with GCC at -O2. */
void build(const char *name, const char *more);

#endif
