/* The thread-local state of the hooks, and the commit with which every event takes effect. For the
 * hooks and the functions of trace.h.
 *
 * A signal handler may run hooks between any two instructions of a hook, and may never return. So
 * an event starts by reading the thread's state word, which holds its cursor and its depth. It
 * writes only beyond that cursor and depth, and takes effect by one conditional store of the word.
 * If a handler got in between, the store fails and the event starts over. */
#ifndef RUNTIME_RECORD_THIS_THREAD_H
#define RUNTIME_RECORD_THIS_THREAD_H

#include "core/format/live.h"
#include "core/format/slot.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/thread_local.h"
#include "runtime/record/frames.h"

/* The variant says which code a thread's hooks run. It follows from the hook mode and the
 * settings. */
enum variant {
    VARIANT_UNSTARTED,
    VARIANT_PLAIN,      /* it times every call by the processor's counter */
    VARIANT_FENCED,     /* the same, with a fence before each stamp */
    VARIANT_SELECTIVE,  /* it goes by each function's policy, or by the OS clock */
    VARIANT_AFTER_EXIT, /* the trace is finished, so each event is added to it at once */
    VARIANT_OFF,        /* it never records again */

    /* With the variants from here on, the thread is detached and stores no slots. */
    VARIANT_STACK_ONLY,           /* it keeps its frames up to date */
    VARIANT_STACK_ONLY_SELECTIVE, /* the same, by policy or while counting dropped events */
    VARIANT_ASLEEP,               /* it does nothing, and may have no record */
};

/* The hooks in assembly reach the first fields by the offsets in layout.h. */
struct hook_state {
    uint32_t variant;
    uint32_t top_limit;     /* a frame may be pushed while the top's offset is below this */
    uint32_t counted_limit; /* the same for untimed frames; 0 while every call is timed */
    uint32_t buffer_mask;
    uint64_t *buffer;
    char *frames;
    volatile uint64_t *state;   /* the state word, in the live file */
    uint64_t epoch_ticks;       /* when the epoch began, or 0 before the first */
    uint32_t slot_limit;        /* the stride ends when the cursor gets here */
    uint32_t fence_ticks;       /* what a fence before each stamp costs, or 0 while there is none */
    uint32_t stack_only_limit;  /* top_limit under VARIANT_STACK_ONLY, and otherwise 0 */
    uint32_t beat;              /* untimed calls take the fast paths while this is the beat */
    volatile uint64_t *restart; /* for cpu_store_quickly_if */
    uint64_t restart_ticks;     /* when the kernel last restarted one of its hooks */
    uint32_t times_in_c;        /* not 0 if a timed call needs a policy or the OS clock */
    uint32_t attached_top;      /* the top's offset when the thread last left that variant */
    uint32_t handled_top;       /* the same, without the frames of the innermost signal handler */

    bool is_detached, is_dropping;
    bool is_counting;  /* its frames may be untimed, so a slot of the depth precedes timed ones */
    bool times_all;    /* it times even the untimed functions for now */
    bool is_stale;     /* calls have gone by that its frames do not show */
    bool needs_record; /* a capture needs the record, even with TRACE_MODE=off */
    uint32_t armings;  /* the count of armings that its frames belong to */
    uint32_t labels;   /* the id of its set of labels, or 0 */
    /* For a trial of overlap.c, `restart` moves here. Counted entries then have a fence too. */
    volatile uint64_t *fenced_restart;
    /* In a trial, 1 and the number of its fences so far, and how long those have waited. */
    uint32_t trial_fences, trial_ticks;
    uint64_t detach_ticks;    /* when it last detached, or 0 if it has always recorded */
    uint32_t allocator_state; /* for hooks/x86/diverted_calls.c */

    uint64_t attach_mark; /* for hooks/x86/diverted_calls.c */

    struct thread *record;
    struct saved_stack *stack_at_fork; /* a copy of its frames, for a child to resume */
    bool is_measuring;                 /* the hooks are being timed on a state of their own */
    uint32_t steps_in_c;               /* since the last slow path; cost samples miss them */
};

extern THREAD_LOCAL struct hook_state hook_state;
#define this_thread OF_THIS_THREAD(hook_state)

/* Marks a function that may be the outermost frame of a hook. All of them go into one section, by
 * which locate.c knows that a signal has interrupted a hook. They pass an event on by tail calls,
 * so that in each of them the return address and the stack pointer are the instrumented
 * function's. */
#ifdef _WIN32
#define HOOK __attribute__((noinline))
#else
#define HOOK __attribute__((noinline, section("trace_hooks")))
#endif

/* The frames and the ring buffer only ever grow. A handler may replace either, so they are read
 * after the state word, and the mask before the buffer. They are then large enough for that
 * state. */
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

/* Stores the slot, and then moves the cursor and the depth. A handler that interrupts this would
 * put its events into the same slot, so the slot is stored only while it is vacant. False if the
 * stride has ended or a handler got in between. */
ALWAYS_INLINE bool fill_slot(uint64_t state, uint64_t slot)
{
    return LIKELY((int32_t)(live_cursor(state) - ONCE(this_thread.slot_limit)) < 0) &&
           LIKELY(cpu_store_early_if(slot_at(live_cursor(state)), VACANT_SLOT, slot));
}

ALWAYS_INLINE bool commit(uint64_t state, uint64_t slot, int64_t depth_step)
{
    return fill_slot(state, slot) &&
           LIKELY(cpu_store_if(this_thread.state, state, state_after(state, depth_step)));
}

/* The last step of a commit, for a fast path that reads no clock. It may fail for no reason. */
ALWAYS_INLINE bool commit_quickly(uint64_t before, uint64_t after)
{
    return LIKELY(cpu_store_quickly_if(this_thread.state, before, after, this_thread.restart));
}

/* Adds to a counter that only the calling thread and its signal handlers change. */
ALWAYS_INLINE void counter_add(_Atomic uint64_t *counter, uint64_t amount)
{
    for (uint64_t before = *counter; amount && !cpu_store_if(counter, before, before + amount);)
        before = *counter;
}

#endif
