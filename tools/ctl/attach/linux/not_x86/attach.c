/* The planner of hooks knows only x86-64. */
#include "tools/ctl/attach/attach.h"

bool attach_process(struct attach_job *job)
{
    return target_fail(&job->target, "cannot be attached to, since that needs x86-64; compile it "
                                     "with -finstrument-functions and link it with -ltrace");
}

bool detach_process(struct attach_job *job)
{
    return target_fail(&job->target, "is not attached");
}

uint64_t attached_run_id(pid_t pid)
{
    (void)pid;
    return 0;
}
