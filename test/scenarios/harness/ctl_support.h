/* What the tests of trace-ctl share: a server to look into, and ways to ask about it. */
#ifndef SCENARIOS_CTL_SUPPORT_H
#define SCENARIOS_CTL_SUPPORT_H

#include "scenario.h"

#define CTL STAGE "/bin/trace-ctl"
#define SERVER "ctl/server.c"

/* Returns once the command has printed a line. It must end when its input does. */
struct process server_start(const char *command);

/* Returns once the server has called `step` so many more times. */
void server_step(const struct process *server, long calls);

/* Lets the server end, and expects status 0 and an empty stderr. */
void server_finish(struct process server);

/* Copies a trace and its live file to copy.trc, and starts a process that holds the copy's lock. To
 * trace-ctl, this looks like a running process that never answers. */
struct process stand_in_start(const char *trace);

/* Returns the row of a `trace-ctl stacks` report with these frames, outermost first and joined by
 * ';'. Ends the test if there is none. */
json_t *stack_row(const json_t *document, const char *frames);

/* Expects `count` threads to stand in these frames, and the first of them to have this name. */
void expect_threads(const json_t *stacks, const char *frames, int count, const char *name);

/* Expects status 2, no output, and one line from trace-ctl on stderr that contains these words. */
void expect_refusal(struct outcome outcome, const char *words);

/* Runs a command again and again until it succeeds. */
PRINTF_LIKE void await_success(const char *format, ...);

/* Builds the program `locker` and returns its path. `locker FILE COMMAND...` runs the command while
 * the file is locked. */
const char *locker(void);

#endif
