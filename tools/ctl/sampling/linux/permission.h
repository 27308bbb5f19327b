/* Finds out whether ptrace may be used on a process, and names what forbids it or perf events. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_PERMISSION_H
#define TOOLS_CTL_SAMPLING_LINUX_PERMISSION_H

#include <sys/types.h>

#include "core/base/buffer.h"

/* If it may not, this appends the reason. It does not disturb the process. */
bool permission_to_stop(pid_t pid, struct buffer *reason);

/* Appends why perf_event_open has failed with this errno value. */
void permission_explain_events(int error, struct buffer *reason);

#endif
