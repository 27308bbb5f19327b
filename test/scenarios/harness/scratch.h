/* The folder that a test works in, and the assertions that keep it for inspection when they fail.
 */
#ifndef SCENARIOS_SCRATCH_H
#define SCENARIOS_SCRATCH_H

#include "text.h"

#include <criterion/criterion.h>

#define STAGE TEST_BUILD_DIR "/stage"

/* Every test of the suite starts in an empty folder, with no TRACE_ variable set. */
#define SCENARIO_SUITE(name) TestSuite(name, .init = scratch_create, .fini = scratch_destroy)

/* A failed `expect` lets the test go on, so that it lists every build that differs. */
#define expect(condition, ...) SCRATCH_CHECK(cr_expect, condition, __VA_ARGS__)
#define require(condition, ...) SCRATCH_CHECK(cr_assert, condition, __VA_ARGS__)
#define SCRATCH_CHECK(check, condition, ...)                                                       \
    check(condition, "%s", scratch_failure(text(__VA_ARGS__)))

void scratch_create(void);
void scratch_destroy(void);

/* Ends the test as skipped. Criterion alone would say nothing of it. */
void skip(const char *reason);

/* Moves to a new subfolder of the test's, whose name then appears in failures. */
void scratch_enter(const char *name);

/* Appends to the file `commands` in the test's folder. */
void scratch_log(const char *command);

/* Marks the folder as one to keep, and returns the message with where to look. */
const char *scratch_failure(const char *message);

#endif
