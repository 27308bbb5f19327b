/* Has the writer do a step of an attach or a detach. For the thread that trace-ctl has started. */
#ifndef RUNTIME_ATTACH_WINDOWS_ERRAND_H
#define RUNTIME_ATTACH_WINDOWS_ERRAND_H

#include "runtime/platform/os.h"
#include "runtime/state/mailbox.h"

/* The steps drain threads. A request that needed no drain first would be answered once more from
 * inside such a drain. */
static inline void errand_run(request_function *function, void *argument)
{
    uint64_t signals = os_block_signals();
    mailbox_call((struct request){function, argument, true});
    os_restore_signals(signals);
}

#endif
