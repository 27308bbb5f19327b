/* The source that samples any process from outside, with no help from the runtime. linux/ and
 * windows/ each implement it. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_OUTSIDE_H
#define TOOLS_CTL_SAMPLING_OUTSIDE_H

#include <sys/types.h>

#include "tools/ctl/sampling/source.h"

struct outside_plan {
    pid_t pid;            /* 0 with a command */
    char *const *command; /* ends with NULL */
    bool with_children;
    bool is_one_look; /* a single round will be taken, which must give each thread a stack */
};

/* Starts the command, if there is one, and is ready to sample it from its first instruction. On
 * failure it returns NULL, and appends the reason to `problem` as a sentence without a full stop.
 */
struct sample_source *outside_create(const struct outside_plan *plan, struct samples *samples,
                                     struct buffer *problem);

/* Stops sampling and waits for the command to end. Returns the status that a shell would give it.
 * While there is a command, Ctrl-C is left to it, and does not end this tool. */
int outside_await_command(struct sample_source *source);

#endif
