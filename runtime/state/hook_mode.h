/* The hook mode says what the hooks of all threads are to do now: record, only keep their stacks,
 * or nothing. Once the writer runs, it alone changes the mode. Hooks read it anywhere.
 *
 * A thread that records looks at the mode only when a new epoch begins, and the writer ignores the
 * events that it adds after a stop. Every other thread looks on each call. */
#ifndef RUNTIME_STATE_HOOK_MODE_H
#define RUNTIME_STATE_HOOK_MODE_H

#include "runtime/platform/cpu.h"
#include "runtime/platform/os.h"

enum hook_mode {
    HOOK_MODE_FORKED, /* the process is a forked child that has not started over yet */
    HOOK_MODE_RECORD,
    HOOK_MODE_KEEP_STACKS, /* recording is paused */
    HOOK_MODE_NONE,        /* TRACE_MODE=off, or dormant with the hook calls still in place */
    HOOK_MODE_PATCH_OUT,   /* dormant; a hook that still runs asks to be removed */
};

/* The kernel zeroes this page in a forked child, which is the only sign of a fork that runs no
 * handlers, such as _Fork. A fork takes longer than an epoch, so a timed hook in the child looks
 * here before it stores anything. */
extern struct hook_mode_page {
    _Alignas(OS_LARGEST_PAGE_BYTES) _Atomic uint8_t mode;
    _Atomic bool is_counting; /* some function has been found tiny, and is only counted */
    _Atomic uint32_t beat;    /* see beat.h */
} hook_mode_page INTERNAL;

/* Whether recording is switched on. The hook mode follows from this, the settings and the holds. A
 * forked child inherits it. */
extern struct tracing {
    _Atomic bool is_recording;       /* events go into the trace */
    _Atomic uint64_t start_ticks;    /* when recording last started after a pause */
    _Atomic uint64_t stop_due_ns;    /* when recording is to stop, or 0 */
    _Atomic uint64_t counting_ticks; /* when the first function stopped being timed, or 0 */

    /* The rest is used only under TRACE_PAUSED=dormant. To arm the hooks is to put their calls
     * back. */
    _Atomic bool is_patched_out;
    _Atomic bool was_held;    /* a hold was taken since the writer last looked */
    _Atomic uint32_t armings; /* how often the hooks were armed; older frames are out of date */
} tracing;

static inline bool tracing_was_never_paused(void)
{
    return tracing.is_recording && !tracing.start_ticks;
}

ALWAYS_INLINE enum hook_mode hook_mode_now(void)
{
    return (enum hook_mode)atomic_load_explicit(&hook_mode_page.mode, memory_order_acquire);
}

/* Takes the first state from the settings. */
void hook_mode_begin(void);

/* Works out the hook mode after a change of `tracing` or of the holds, and stores it for the
 * hooks. */
void hook_mode_publish(void);

#endif
