/* A call of a hook, the frame that it opens, and the quick tests by which a hook tells that the top
 * frame is its parent, or is the one that it closes. When a quick test fails, stack/locate.c finds
 * the place. For the hooks; nothing here uses the thread's state. */
#ifndef RUNTIME_RECORD_FRAMES_H
#define RUNTIME_RECORD_FRAMES_H

#include "core/format/live.h"
#include "core/format/slot.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/unwind.h"
#include "runtime/record/layout.h"

/* One call of a hook. `call_site` is the instrumented function's return address, and `site` is the
 * hook's. `sp` and `fp` are the function's registers once the hook has returned. */
struct hook_call {
    uint64_t function, call_site, site, sp, fp;
    bool is_exit;
    bool is_bare;    /* from __fentry__ or __return__: sp points at the function's return address */
    bool is_api;     /* from a function of trace.h, which is placed like a bare hook */
    bool is_patched; /* a bare hook that a trampoline calls */
    bool is_of_values; /* with is_api: it stores a value event */
    bool is_misplaced; /* the table of fused sites has this call as removed, or as another's */
};

ALWAYS_INLINE uint64_t frame_stored_sp(const struct live_frame *frame)
{
    return (uint64_t)frame->entry_sp_high << 32 | frame->entry_sp_low;
}

ALWAYS_INLINE void frame_store_sp(struct live_frame *frame, uint64_t sp)
{
    ONCE(frame->entry_sp_high) = (uint16_t)(sp >> 32);
    ONCE(frame->entry_sp_low) = (uint32_t)sp;
}

ALWAYS_INLINE void frame_fill(struct live_frame *frame, const struct hook_call *call,
                              uint32_t flags)
{
    /* trace-ctl reads frames while they change, and knows a half-written one by this order of
     * stores. */
    ONCE(frame->function) = call->function;
    ONCE(frame->call_site) = call->call_site;
    ONCE(frame->hook_site) = (uint32_t)call->site;
    frame->sp = call->sp;
    frame->flags = (uint16_t)(flags | (call->is_bare ? FRAME_MOVED : 0));
    frame->last_site = (uint32_t)call->site;
    if (call->is_bare)
        frame_store_sp(frame, call->sp);
}

/* A zone has no machine frame of its own, so it is filled like a function inlined into its parent.
 * A zone at the root has no parent, and a stack pointer of 0. */
ALWAYS_INLINE void frame_fill_zone(struct live_frame *frame, uint64_t address)
{
    *frame = frame[-1];
    frame->function = address;
    frame->flags = (frame[-1].flags & FRAME_MOVED) | FRAME_INLINED | FRAME_ZONE;
}

/* The slot that tells the writer of a frame which is already open, without counting a call. */
ALWAYS_INLINE uint64_t frame_resume_slot(const struct live_frame *frame)
{
    return slot_untimed(frame->flags & FRAME_UNTIMED ? SLOT_RESUME_UNTIMED : SLOT_RESUME,
                        frame->function);
}

/* How many zones lie below all other frames. They have no machine frame, so no walk of the stack
 * can show that they were abandoned. */
ALWAYS_INLINE uint32_t frames_root_zones(const struct live_frame *frames, uint32_t depth)
{
    uint32_t count = 0;
    while (count < depth && frames[count + 1].flags & FRAME_ZONE)
        count++;
    return count;
}

/* The depth of the first frame of the outermost signal handler, or 0. */
ALWAYS_INLINE uint32_t frames_lowest_handler(const struct live_frame *frames, uint32_t depth)
{
    for (uint32_t lowest = 1; lowest <= depth; lowest++)
        if (frames[lowest].flags & FRAME_SIGNAL)
            return lowest;
    return 0;
}

/* The stack pointer that the frame had when it was entered. */
ALWAYS_INLINE uint64_t frame_entry_sp(const struct live_frame *frame)
{
    return frame->flags & FRAME_MOVED ? frame_stored_sp(frame) : frame->sp;
}

/* Notes the stack pointer from which the frame now makes its calls, for the quick tests. False if
 * that was already known, or if the frame is in doubt. */
ALWAYS_INLINE bool frame_move(struct live_frame *frame, uint64_t sp)
{
    if (frame->sp == sp || (sp && frame->flags & FRAME_DOUBTED))
        return false;
    frame_store_sp(frame, frame_entry_sp(frame));
    ONCE(frame->flags) |= FRAME_MOVED;
    ONCE(frame->sp) = sp;
    return true;
}

/* Whether the function jumped to its exit hook, so that its machine frame is already gone. */
ALWAYS_INLINE bool is_tail_exit(const struct hook_call *call)
{
    return call->site == call->call_site;
}

/* For processors on which a call pushes no return address. The unwind tables say where the callee's
 * frame ends. Without tables, a frame that is near has to be taken for the caller's. */
ALWAYS_INLINE bool is_called_from(uint64_t sp, const struct hook_call *call)
{
#ifdef GENERIC_PROCESSOR
    return sp - call->sp <= NEAR_BYTES;
#else
    return sp && unwind_cached_caller_sp(call->site, call->sp, call->fp) == sp;
#endif
}

/* Whether the frame has made a tail jump, whose target has taken over its return address. */
ALWAYS_INLINE bool frame_has_jumped(const struct live_frame *frame, uint64_t entry_sp,
                                    uint64_t call_site)
{
    return frame->flags & FRAME_JUMPED && frame_stored_sp(frame) == entry_sp &&
           frame->call_site == call_site;
}

/* True if the top frame is certainly the parent; `flags` then says whether the call is inlined. */
ALWAYS_INLINE bool top_is_parent(const struct live_frame *top, const struct hook_call *call,
                                 uint32_t *flags)
{
    *flags = 0;
    if (call->is_bare) {
        uint64_t sp = call->sp + 8;
        uint64_t slot = unwind_cached_caller_sp(call->call_site, sp, call->fp) - 8;
        return (slot == frame_stored_sp(top) && (top->flags & FRAME_MOVED) &&
                *(const uint64_t *)slot == top->call_site) ||
               top->sp == sp || frame_has_jumped(top, call->sp, call->call_site);
    }
    if (top->sp == call->sp) {
        /* An equal stack pointer means that the call is inlined into the top frame, unless that
         * frame was abandoned and this call took its place. An inlined call has the same return
         * address, and its hook call lies after the top's with no start of a function between
         * them. */
        *flags = FRAME_INLINED;
        uint32_t site = (uint32_t)call->site;
        return top->call_site == call->call_site &&
               site - (uint32_t)call->function > site - top->hook_site - 1;
    }
    /* A direct call has left its return address just below the parent's stack pointer. The limit on
     * the distance keeps this load away from another fiber's stack, which may have been unmapped. A
     * handler or another thread may clear the frame at any moment, so its stack pointer is read
     * only once. */
    uint64_t top_sp = ONCE(top->sp);
    if (!CPU_CALLS_PUSH)
        return is_called_from(top_sp, call);
    return top_sp - call->sp <= NEAR_BYTES && cpu_word_below(top_sp) == call->call_site;
}

/* True if this exit certainly closes the top frame. */
ALWAYS_INLINE bool top_is_exiting(const struct live_frame *top, const struct hook_call *call)
{
    if (call->is_bare)
        return frame_stored_sp(top) == call->sp && top->call_site == call->call_site &&
               (top->flags & (FRAME_MOVED | FRAME_ZONE)) == FRAME_MOVED;
    if (UNLIKELY(top->function != call->function))
        return false;
    return is_tail_exit(call) ? top[-1].sp == call->sp : top->sp == call->sp;
}

#endif
