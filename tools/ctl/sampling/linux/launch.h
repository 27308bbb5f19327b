/* Starts a command in two steps, so that sampling can be set up before its first instruction. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_LAUNCH_H
#define TOOLS_CTL_SAMPLING_LINUX_LAUNCH_H

#include <stdbool.h>
#include <sys/types.h>

struct launch {
    pid_t pid;
    int socket;
};

/* Makes the process, which waits. Returns 0 or an errno value. */
int launch_prepare(struct launch *launch, char *const *command);

/* Lets the process run the command, or else makes it end. Returns 0, or the errno value with which
 * the exec has failed. Unless the command runs, the process is gone. */
int launch_finish(const struct launch *launch, bool runs);

/* From now on, the signals that would end this tool go to the command instead. A pid of 0 undoes
 * that. */
void launch_pass_signals_on(pid_t pid);

#endif
