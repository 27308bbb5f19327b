/* On other processors a stop may cause EINTR. Their kernels overwrite a call's first argument with
 * its result, and a tracer cannot get it back. */
#include "tools/ctl/process/linux/thread_stop.h"

void thread_restart_system_call(pid_t id)
{
    (void)id;
}
