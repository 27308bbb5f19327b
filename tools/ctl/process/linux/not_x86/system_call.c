/* On other processors a stop may cause EINTR or a short count. Their kernels overwrite a call's
 * first argument with its result, and a tracer cannot get it back. */
#include "tools/ctl/process/linux/system_call.h"

bool system_call_examine(pid_t id)
{
    (void)id;
    return false;
}

bool system_call_finish(pid_t id)
{
    (void)id;
    return false;
}

bool system_call_is_starting(pid_t id)
{
    (void)id;
    return false;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
size_t system_call_leave_detour(pid_t id, uint64_t *pc, struct span stack)
{
    (void)id, (void)pc, (void)stack;
    return 0;
}
