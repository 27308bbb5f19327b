/* Expectations for the tests that run programs/servers/steps.c. That program takes the steps named
 * by its arguments, such as calling `work`, forking or giving up root. */
#ifndef SCENARIOS_STEPS_H
#define SCENARIOS_STEPS_H

#include "scenario.h"

#define STEPS "servers/steps.c"

/* Expects the current folder to hold exactly these files, sorted and joined by spaces, beside the
 * program itself. Write N for a number of three digits or more, such as a pid. */
void expect_files(const char *names);

/* Expects the traces to be complete, and to hold this many calls of `work` in all. */
void expect_work(const char *files, long long calls);

/* Expects the trace to be marked incomplete, with a warning that contains `reason`. */
void expect_incomplete(const char *file, const char *reason);

#endif
