/* Finds out whether a process's seccomp filters would kill it for loading and starting the runtime.
 * Once the runtime has started, it finds out by itself what else it may do. One thread at a time.
 */
#ifndef TOOLS_CTL_ATTACH_LINUX_SANDBOX_H
#define TOOLS_CTL_ATTACH_LINUX_SANDBOX_H

#include "tools/ctl/process/target.h"

/* The thread must be stopped by ptrace. If this returns false, the target's problem says why. */
bool sandbox_admits_runtime(struct target *target, pid_t thread);

#endif
