/* What the hooks of all threads are to do now: record, only keep their stacks, or nothing. The
 * writer decides, once it runs. Hooks read it anywhere.
 *
 * A thread that records looks at each new epoch, and the writer ignores what it adds meanwhile. The
 * others look on every call. */
#ifndef RUNTIME_STATE_HOOK_MODE_H
#define RUNTIME_STATE_HOOK_MODE_H

#include "runtime/platform/cpu.h"
#include "runtime/platform/os.h"

enum hook_mode {
    HOOK_MODE_FORKED, /* the kernel has wiped the page in a child that has not started over yet */
    HOOK_MODE_RECORD,
    HOOK_MODE_KEEP_STACKS,
    HOOK_MODE_NONE,
    HOOK_MODE_PATCH_OUT, /* nothing, and a hook that still runs asks to be removed */
};

/* Its first byte is the mode. A fork that runs no handlers, such as _Fork, shows only here. A timed
 * hook gets to look before it stores anything, because a fork takes longer than an epoch. */
extern _Alignas(OS_LARGEST_PAGE_BYTES) _Atomic uint8_t
    hook_mode_page[OS_LARGEST_PAGE_BYTES] INTERNAL;

/* A forked child inherits it. */
extern struct tracing {
    _Atomic bool is_recording;    /* into the trace */
    _Atomic uint64_t start_ticks; /* when recording last started after a pause */
    _Atomic uint64_t stop_due_ns; /* or 0 */

    /* Only under TRACE_PAUSED=dormant. */
    _Atomic bool is_patched_out;
    _Atomic bool was_held;    /* since the writer last looked */
    _Atomic uint32_t armings; /* frames from before the last are out of date */
} tracing;

ALWAYS_INLINE enum hook_mode hook_mode_now(void)
{
    return (enum hook_mode)atomic_load_explicit(&hook_mode_page[0], memory_order_acquire);
}

/* Once, from the settings. */
void hook_mode_begin(void);

/* Works the mode out anew. */
void hook_mode_publish(void);

#endif
