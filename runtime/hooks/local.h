/* What each thread keeps at hand for its hooks, and the two steps that every event shares: the
 * quick tests that the top frame is the right one, and the commit. For the hooks.
 *
 * A signal handler may run hooks between any two instructions here, and may never return. So an
 * event starts by reading the thread's state, writes only beyond that state, and takes effect by
 * one conditional store. If a handler got in between, the store fails and the event starts over. */
#ifndef RUNTIME_HOOKS_LOCAL_H
#define RUNTIME_HOOKS_LOCAL_H

#include "core/format/live.h"
#include "core/format/slot.h"
#include "runtime/hooks/layout.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/thread_local.h"
#include "runtime/platform/unwind.h"

enum variant {
    VARIANT_UNSTARTED,
    VARIANT_PLAIN,     /* every call, by the TSC */
    VARIANT_FENCED,    /* the same, with a fence before each stamp */
    VARIANT_SELECTIVE, /* by each function's policy, or by the OS clock */
    VARIANT_LATE,      /* after the exit handlers: each event goes into the trace at once */
    VARIANT_OFF,       /* for good */

    /* A detached thread stores no slots. */
    VARIANT_KEEPING,             /* it keeps its stack */
    VARIANT_KEEPING_SELECTIVELY, /* the same by each function's policy, or counting what it drops */
    VARIANT_ASLEEP,              /* it does nothing, and with TRACE_MODE=off may have no record */
};

struct hook_state {
    uint32_t variant;
    uint32_t top_limit;     /* a frame may be pushed on a top below this offset */
    uint32_t counted_limit; /* the same for an untimed frame */
    uint32_t buffer_mask;
    uint64_t *buffer;
    char *frames;
    volatile uint64_t *state;
    uint64_t epoch_ticks;   /* when the epoch began; 0 before the first */
    uint32_t slot_limit;    /* the ring buffer needs a look when the cursor gets here */
    uint32_t fence_ticks;   /* what a fence before each stamp costs, or 0 while there is none */
    uint32_t keeping_limit; /* top_limit under VARIANT_KEEPING, and otherwise 0 */
    uint32_t attached_top;  /* its offset when the thread last left that variant */
    uint32_t handled_top;   /* the same below the frames of the innermost signal handler */

    bool is_detached, is_dropping;
    bool is_stale;     /* calls have gone by that its frames do not show */
    bool needs_record; /* for a capture, even with TRACE_MODE=off */
    uint32_t armings;  /* as of its frames */
    uint32_t labels;
    uint64_t detach_ticks; /* 0 if it has recorded from its start */

    struct thread *thread;
    struct parked_stack *stack_at_fork;
    bool is_measuring; /* the hooks are being timed on a state of their own */
};

extern THREAD_LOCAL struct hook_state hook_state;
#define local OF_THIS_THREAD(hook_state)

/* One call of a hook. `site`, `sp` and `fp` are the caller's pc and registers after that call. */
struct hook_call {
    uint64_t function, call_site, site, sp, fp;
    bool is_exit;
    bool is_bare; /* from __fentry__ or __return__: sp points at the function's return address */
    bool is_api;  /* from a function of trace.h, which is placed like a bare hook */
};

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
    return (struct live_frame *)(ONCE(local.frames) + (uint32_t)state);
}

ALWAYS_INLINE volatile uint64_t *slot_at(uint32_t position)
{
    uint32_t index = position & ONCE(local.buffer_mask);
    return ONCE(local.buffer) + index;
}

ALWAYS_INLINE uint64_t state_after(uint64_t state, int64_t depth_step)
{
    return state + ((uint64_t)1 << 32) + (uint64_t)(depth_step * FRAME_BYTES);
}

/* A handler's events would take this same slot, so it is stored only while it is vacant. */
ALWAYS_INLINE bool commit(uint64_t state, uint64_t slot, int64_t depth_step)
{
    if (UNLIKELY((int32_t)(live_cursor(state) - ONCE(local.slot_limit)) >= 0))
        return false;
    return LIKELY(cpu_store_early_if(slot_at(live_cursor(state)), VACANT_SLOT, slot)) &&
           LIKELY(cpu_store_if(local.state, state, state_after(state, depth_step)));
}

ALWAYS_INLINE void frame_fill(struct live_frame *frame, const struct hook_call *call,
                              uint32_t flags)
{
    /* trace-ctl knows a half-written frame by this order. */
    ONCE(frame->function) = call->function;
    ONCE(frame->call_site) = call->call_site;
    ONCE(frame->hook_site) = (uint32_t)call->site;
    frame->sp = call->sp;
    frame->flags = flags | (call->is_bare ? FRAME_MOVED : 0);
    if (call->is_bare)
        frame->entry_sp = call->sp;
}

/* A zone lies in its parent's machine frame. Those at the root have none, and an entry_sp of 0. */
ALWAYS_INLINE void frame_fill_zone(struct live_frame *frame, uint64_t address)
{
    *frame = frame[-1];
    frame->function = address;
    frame->flags = (frame[-1].flags & FRAME_MOVED) | FRAME_INLINED | FRAME_ZONE;
}

/* The slot that lists a frame which is already open. */
ALWAYS_INLINE uint64_t frame_resume_slot(const struct live_frame *frame)
{
    return slot_untimed(frame->flags & FRAME_UNTIMED ? SLOT_RESUME_UNTIMED : SLOT_RESUME,
                        frame->function);
}

/* How many zones lie below all other frames. Nothing shows that they were abandoned. */
ALWAYS_INLINE uint32_t frames_root_zones(const struct live_frame *frames, uint32_t depth)
{
    uint32_t count = 0;
    while (count < depth && frames[count + 1].flags & FRAME_ZONE)
        count++;
    return count;
}

/* Only its own thread adds to a counter. */
ALWAYS_INLINE void counter_add(_Atomic uint64_t *counter, uint64_t amount)
{
    for (uint64_t before = *counter; amount && !cpu_store_if(counter, before, before + amount);)
        before = *counter;
}

ALWAYS_INLINE uint64_t frame_entry_sp(const struct live_frame *frame)
{
    return frame->flags & FRAME_MOVED ? frame->entry_sp : frame->sp;
}

/* Says where the frame now makes its calls from, for the quick tests. False if that is no news. */
ALWAYS_INLINE bool frame_move(struct live_frame *frame, uint64_t sp)
{
    if (frame->sp == sp)
        return false;
    ONCE(frame->entry_sp) = frame_entry_sp(frame);
    ONCE(frame->flags) |= FRAME_MOVED;
    ONCE(frame->sp) = sp;
    return true;
}

ALWAYS_INLINE bool is_tail_exit(const struct hook_call *call)
{
    return call->site == call->call_site;
}

/* Where a call leaves no word on the stack, the tables say where the callee's frame ends. Without
 * any, a frame that is near has to be taken for the caller's. */
ALWAYS_INLINE bool is_called_from(uint64_t sp, const struct hook_call *call)
{
#ifdef GENERIC_PROCESSOR
    return sp - call->sp <= NEAR_BYTES;
#else
    return sp && unwind_cached_caller_sp(call->site, call->sp, call->fp) == sp;
#endif
}

/* True if the top frame is certainly the parent; `flags` then says whether the call is inlined. */
ALWAYS_INLINE bool top_is_parent(const struct live_frame *top, const struct hook_call *call,
                                 uint32_t *flags)
{
    *flags = 0;
    if (call->is_bare) {
        uint64_t sp = call->sp + 8;
        uint64_t slot = unwind_cached_caller_sp(call->call_site, sp, call->fp) - 8;
        return (slot == top->entry_sp && (top->flags & FRAME_MOVED) &&
                *(const uint64_t *)slot == top->call_site) ||
               top->sp == sp;
    }
    if (top->sp == call->sp) {
        /* The same machine frame, unless the top was abandoned and this call took its place. Then
         * this hook call would not lie after the top's with no function's start between them. */
        *flags = FRAME_INLINED;
        uint32_t site = (uint32_t)call->site;
        return top->call_site == call->call_site &&
               site - (uint32_t)call->function > site - top->hook_site - 1;
    }
    /* The distance keeps the load away from a fiber's stack that may have been unmapped. A handler
     * or another thread may clear the frame at any moment, so its stack pointer is read once. */
    uint64_t top_sp = ONCE(top->sp);
    if (!CPU_CALLS_PUSH)
        return is_called_from(top_sp, call);
    return top_sp - call->sp <= NEAR_BYTES && cpu_word_below(top_sp) == call->call_site;
}

ALWAYS_INLINE bool top_is_exiting(const struct live_frame *top, const struct hook_call *call)
{
    if (call->is_bare)
        return top->entry_sp == call->sp && top->call_site == call->call_site &&
               (top->flags & (FRAME_MOVED | FRAME_ZONE)) == FRAME_MOVED;
    if (UNLIKELY(top->function != call->function))
        return false;
    return is_tail_exit(call) ? top[-1].sp == call->sp : top->sp == call->sp;
}

#endif
