/* Starts and ends recording, for the process and for each thread, and starts it over in a forked
 * child. For the hooks. */
#ifndef RUNTIME_HOOKS_LIFECYCLE_H
#define RUNTIME_HOOKS_LIFECYCLE_H

#include "runtime/platform/cpu.h"
#include "runtime/platform/os.h"

/* False if this thread is not to record. `code` is an address in the calling module, or 0. */
bool lifecycle_prepare_thread(uint64_t code);

/* Makes sure that the module which holds this instrumented code is known. */
void lifecycle_meet_code(uint64_t code);

void lifecycle_write_late_event(void);

/* A fork that runs no handlers, such as _Fork, shows only in a page that the kernel has wiped. A
 * hook gets to look before it stores anything, because a fork takes longer than an epoch. */
extern _Alignas(OS_PAGE_BYTES) volatile uint8_t lifecycle_mark[OS_PAGE_BYTES]
    __attribute__((visibility("hidden")));

/* For a thread that has been recording. */
ALWAYS_INLINE bool lifecycle_missed_fork(void)
{
    return lifecycle_mark[0] == 0;
}

#endif
