/* What each thread keeps at hand for its hooks, and the two steps that every event shares: the
 * quick tests that the top frame is the right one, and the commit. For the hooks.
 *
 * A signal handler may run hooks between any two instructions here, and may never return. So an
 * event starts by reading the thread's state, writes only beyond that state, and takes effect by
 * one conditional store. If a handler got in between, the store fails and the event starts over. */
#ifndef RUNTIME_RECORD_THIS_THREAD_H
#define RUNTIME_RECORD_THIS_THREAD_H

#include "core/format/live.h"
#include "core/format/slot.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/thread_local.h"
#include "runtime/record/frames.h"

enum variant {
    VARIANT_UNSTARTED,
    VARIANT_PLAIN,      /* every call, by the TSC */
    VARIANT_FENCED,     /* the same, with a fence before each stamp */
    VARIANT_SELECTIVE,  /* by each function's policy, or by the OS clock */
    VARIANT_AFTER_EXIT, /* after the exit handlers: each event goes into the trace at once */
    VARIANT_OFF,        /* for good */

    /* A detached thread stores no slots. */
    VARIANT_STACK_ONLY,           /* it keeps its stack */
    VARIANT_STACK_ONLY_SELECTIVE, /* the same by each function's policy, or counting what it drops
                                   */
    VARIANT_ASLEEP,               /* it does nothing, and with TRACE_MODE=off may have no record */
};

struct hook_state {
    uint32_t variant;
    uint32_t top_limit;     /* a frame may be pushed on a top below this offset */
    uint32_t counted_limit; /* the same for an untimed frame */
    uint32_t buffer_mask;
    uint64_t *buffer;
    char *frames;
    volatile uint64_t *state;
    uint64_t epoch_ticks;      /* when the epoch began; 0 before the first */
    uint32_t slot_limit;       /* the ring buffer needs a look when the cursor gets here */
    uint32_t fence_ticks;      /* what a fence before each stamp costs, or 0 while there is none */
    uint32_t stack_only_limit; /* top_limit under VARIANT_STACK_ONLY, and otherwise 0 */
    uint32_t attached_top;     /* its offset when the thread last left that variant */
    uint32_t handled_top;      /* the same below the frames of the innermost signal handler */

    bool is_detached, is_dropping;
    bool is_stale;     /* calls have gone by that its frames do not show */
    bool needs_record; /* for a capture, even with TRACE_MODE=off */
    uint32_t armings;  /* as of its frames */
    uint32_t labels;
    uint64_t detach_ticks; /* 0 if it has recorded from its start */

    struct thread *record;
    struct saved_stack *stack_at_fork;
    bool is_measuring; /* the hooks are being timed on a state of their own */
};

extern THREAD_LOCAL struct hook_state hook_state;
#define this_thread OF_THIS_THREAD(hook_state)

/* A hook passes an event on by a tail call, so builtins describe the instrumented function in every
 * step. Whatever may be a hook's outermost frame goes into one section, by which locate.c knows it.
 */
#ifdef _WIN32
#define HOOK __attribute__((noinline))
#else
#define HOOK __attribute__((noinline, section("trace_hooks")))
#endif

/* The frames and the ring buffer only grow. Read after the state, and the mask first, they contain
 * it. */
ALWAYS_INLINE struct live_frame *top_of(uint64_t state)
{
    return (struct live_frame *)(ONCE(this_thread.frames) + (uint32_t)state);
}

ALWAYS_INLINE volatile uint64_t *slot_at(uint32_t position)
{
    uint32_t index = position & ONCE(this_thread.buffer_mask);
    return ONCE(this_thread.buffer) + index;
}

ALWAYS_INLINE uint64_t state_after(uint64_t state, int64_t depth_step)
{
    return state + ((uint64_t)1 << 32) + (uint64_t)(depth_step * FRAME_BYTES);
}

/* A handler's events would take this same slot, so it is stored only while it is vacant. */
ALWAYS_INLINE bool commit(uint64_t state, uint64_t slot, int64_t depth_step)
{
    if (UNLIKELY((int32_t)(live_cursor(state) - ONCE(this_thread.slot_limit)) >= 0))
        return false;
    return LIKELY(cpu_store_early_if(slot_at(live_cursor(state)), VACANT_SLOT, slot)) &&
           LIKELY(cpu_store_if(this_thread.state, state, state_after(state, depth_step)));
}

/* Only its own thread adds to a counter. */
ALWAYS_INLINE void counter_add(_Atomic uint64_t *counter, uint64_t amount)
{
    for (uint64_t before = *counter; amount && !cpu_store_if(counter, before, before + amount);)
        before = *counter;
}

#endif
