/* Tells why a process cannot be traced by ptrace, and what the user can do about it. One thread at
 * a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_OBSTACLES_H
#define TOOLS_CTL_ATTACH_LINUX_OBSTACLES_H

#include "tools/ctl/process/target.h"

/* What the kernel goes by when it decides about ptrace. */
struct ptrace_facts {
    pid_t tracer;      /* the process that traces it already, or 0 */
    int yama_scope;    /* 0 also without Yama */
    bool is_same_user; /* it runs as we do, in all its user and group ids */
    bool is_dumpable;
    bool is_root, has_capability; /* we are root; we have CAP_SYS_PTRACE */
    bool is_filtered;             /* we run under a seccomp filter */
};

/* Each sets the target's problem, and returns false. `error` is an errno value from opening the
 * process's memory or from stopping a thread, or EINTR for a process that a signal has stopped. */
bool obstacles_explain(struct target *target, int error);
bool obstacles_explain_refusal(struct target *target, struct ptrace_facts facts);

#endif
