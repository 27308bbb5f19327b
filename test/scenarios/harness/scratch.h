/* Gives each scenario test a folder of its own under build/scratch/. The folder is removed when the
 * test passes, and kept for inspection when `expect` or `require` fails. */
#ifndef SCENARIOS_SCRATCH_H
#define SCENARIOS_SCRATCH_H

#include "text.h"

#include <criterion/criterion.h>

#define STAGE TEST_BUILD_DIR "/stage"
#define SCRATCH TEST_BUILD_DIR "/scratch"

/* A folder that all tests share, and that is empty when a run starts. */
#define SHARED_OBJECTS SCRATCH "/objects"

/* Every test of the suite starts in an empty folder, with no TRACE_ variable set. */
#define SCENARIO_SUITE(name) TestSuite(name, .init = scratch_create, .fini = scratch_destroy)

/* A failed `require` ends the test. A failed `expect` lets it go on, so that the test lists every
 * build that differs. */
#define expect(condition, ...) SCRATCH_CHECK(cr_expect, condition, __VA_ARGS__)
#define require(condition, ...) SCRATCH_CHECK(cr_assert, condition, __VA_ARGS__)
#define SCRATCH_CHECK(check, condition, ...)                                                       \
    check(condition, "%s", scratch_failure(text(__VA_ARGS__)))

void scratch_create(void);
void scratch_destroy(void);

/* Ends the test as skipped, and prints the reason, which Criterion alone would not do. */
void skip(const char *reason);

/* Makes a subfolder of the test's folder the current one. Later failures are reported with its
 * name. */
void scratch_enter(const char *name);

/* Appends to the file `commands` in the test's folder. */
void scratch_log(const char *command);

/* Marks the test's folder as one to keep, and returns the message with the name of the current
 * folder in front. */
const char *scratch_failure(const char *message);

#endif
