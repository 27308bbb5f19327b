/* Runs shell commands under a time limit, and collects what they print. */
#ifndef SCENARIOS_PROCESS_H
#define SCENARIOS_PROCESS_H

#include "text.h"

#include <sys/types.h>

/* A command that is running, with pipes to its three standard streams. bash replaces itself with a
 * simple command, so `pid` is then that of the program. */
struct process {
    const char *command;
    pid_t pid;
    int in, out, err;
    int limit_s;
};

struct outcome {
    pid_t pid;
    int status; /* the exit status, or the negated number of the fatal signal */
    char *out, *err;
};

struct process process_start(const char *command);

/* Returns once the process has printed a line, which is consumed. */
void process_await_line(const struct process *process);

/* Closes the input of the process. Then waits for the end of the process, and of every descendant
 * that shares its output. */
struct outcome process_finish(struct process process);

/* Runs a command in bash, to its end. */
PRINTF_LIKE struct outcome run(const char *format, ...);

/* Like `run`, but ends the test as failed unless the status is 0. */
PRINTF_LIKE struct outcome run_ok(const char *format, ...);

#endif
