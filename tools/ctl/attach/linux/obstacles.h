/* Tells why a process cannot be traced by ptrace, and what the user can do about it. One thread at
 * a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_OBSTACLES_H
#define TOOLS_CTL_ATTACH_LINUX_OBSTACLES_H

#include "tools/ctl/process/target.h"

/* Sets the target's problem, and returns false. `error` is an errno value from opening the
 * process's memory or from stopping a thread, or EINTR for a process that a signal has stopped. */
bool obstacles_explain(struct target *target, int error);

#endif
