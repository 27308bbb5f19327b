/* For the tests that run programs/servers/steps.c. */
#ifndef SCENARIOS_STEPS_H
#define SCENARIOS_STEPS_H

#include "scenario.h"

#define STEPS "servers/steps.c"

/* The names in the folder, without the program's own, and with N for each number of three digits or
 * more. */
void expect_files(const char *names);

/* That the run has so many calls of `work`, and is complete. */
void expect_work(const char *files, long long calls);

/* That the trace says it is incomplete, and why. */
void expect_incomplete(const char *file, const char *reason);

#endif
