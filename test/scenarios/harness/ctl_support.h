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

/* The server must have noticed nothing. */
void server_finish(struct process server);

/* Makes copy.trc and its live file look like those of a running process, which never answers. */
struct process stand_in_start(const char *trace);

/* The row of `stacks` with these frames, outermost first and joined by ';'. Ends the test without.
 */
json_t *stack_row(const json_t *document, const char *frames);

/* Expects `count` threads to stand in these frames, and the first of them to have this name. */
void expect_threads(const json_t *stacks, const char *frames, int count, const char *name);

/* Status 2, no output, and one line of trace-ctl's on stderr that has these words. */
void expect_refusal(struct outcome outcome, const char *words);

/* Runs a command again and again until it succeeds. */
PRINTF_LIKE void await_success(const char *format, ...);

/* Builds a command that takes a file and another command, and runs that with the file locked. */
const char *locker(void);

#endif
