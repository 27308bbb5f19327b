/* The header that a file of scenario tests includes. A scenario runs a program untraced and then
 * traced in several variants: it must behave the same, and its trace must meet its directives.
 * The first variant also runs as a summary, which must meet them too. */
#ifndef SCENARIOS_SCENARIO_H
#define SCENARIOS_SCENARIO_H

#include "build.h"
#include "process.h"
#include "report.h"
#include "verify.h"

/* `name` and `more` are as for program_load. The last variant's folder stays the current one. */
void scenario(const char *name, const struct variant *variants, const char *more);

/* One variant of that, with no untraced run to compare. Returns what went to stdout. */
const char *scenario_run(const struct program *program, const struct variant *variant);

/* Runs the program that was built here. Lines of its output end as on Linux. */
struct outcome run_on(const struct target *target, const char *environment, const char *arguments);

void skip_unless_root(void);

/* Runs a command. If it fails, the test ends as skipped, with the command's message as the reason.
 */
void skip_unless_it_works(const char *command);

/* Expects status 0 and an empty stderr. */
void expect_quiet(struct outcome outcome);

/* Expects status 0, and exactly one line on stderr, which contains `naming`. */
void expect_one_line(struct outcome outcome, const char *naming);

#define SCENARIO(suite, test, name, variants)                                                      \
    Test(suite, test)                                                                              \
    {                                                                                              \
        scenario(name, variants, "");                                                              \
    }

/* Runs a program in a single build, traced only. The suites for other targets use it to stay quick.
 */
#define SCENARIO_ONCE(suite, test, name, variant, more)                                            \
    Test(suite, test)                                                                              \
    {                                                                                              \
        struct program program = program_load(name, more);                                         \
        scenario_run(&program, variant);                                                           \
    }

/* For programs whose outcome depends on how the compiler lays out frames and calls the hooks. */
#define CONTROL_FLOW(suite, test, name)                                                            \
    SCENARIO(suite, test, name, every_level)                                                       \
    SCENARIO(suite, test##_on_cheaper_builds, name, cheaper_builds)                                \
    SCENARIO(suite, test##_counting_tiny, name, counting_tiny)

#endif
