/* Runs scenarios, and is the header that a file of scenario tests includes. A scenario is a small
 * program that runs untraced, and then traced in several builds. It must behave the same each time,
 * and each trace must meet the directives in its source. */
#ifndef SCENARIOS_SCENARIO_H
#define SCENARIOS_SCENARIO_H

#include "build.h"
#include "process.h"
#include "report.h"
#include "verify.h"

/* Runs a scenario in each of the variants. The first variant also runs under TRACE_MODE=summary,
 * except with `cheaper_builds` and under Wine. `name` and `more` are as for program_load.
 * Afterwards the current folder is that of the last variant. */
void scenario(const char *name, const struct variant *variants, const char *more);

/* Builds, runs and verifies one variant, without an untraced run to compare it with. Returns what
 * the program wrote to stdout. */
const char *scenario_run(const struct program *program, const struct variant *variant);

/* Runs the program in the current folder, under Wine or qemu if the target needs that. Lines of the
 * output end as they do on Linux. */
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

/* Makes three tests, which between them cover every optimisation level and every kind of hook. It
 * is for programs whose outcome depends on how the compiler lays out frames and calls the hooks. */
#define CONTROL_FLOW(suite, test, name)                                                            \
    SCENARIO(suite, test, name, every_level)                                                       \
    SCENARIO(suite, test##_on_cheaper_builds, name, cheaper_builds)                                \
    SCENARIO(suite, test##_counting_tiny, name, counting_tiny)

#endif
