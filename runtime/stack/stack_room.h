/* Tells whether a slow path has room on the stack that its hook was called on, or has to move to a
 * spare stack. An alternate signal stack may have just enough room for its handler. Asking the
 * kernel would cost every slow path a system call, so this goes by what is known of the stack, and
 * says no when in doubt. For the hooks. */
#ifndef RUNTIME_STACK_STACK_ROOM_H
#define RUNTIME_STACK_STACK_ROOM_H

#include "runtime/record/this_thread.h"
#include "runtime/state/hook_mode.h"
#include "runtime/threads/threads.h"

enum {
    /* No alternate stack is smaller than this. So a call that is this near to a frame outside
     * handlers is not near the end of an alternate stack. */
    SAME_STACK_BYTES = 2048,
    PLACE_ORDER = 10,
};

/* A cache of places that were seen outside signal handlers. A place is a hash of a call site and a
 * stack pointer. */
extern _Atomic uint64_t stack_room_places[1 << PLACE_ORDER] INTERNAL;

ALWAYS_INLINE uint64_t stack_room_place_of(const struct hook_call *call)
{
    return ((call->call_site ^ call->site << 20) * 0xd6e8feb86659fd93u + call->sp) *
           0x9e3779b97f4a7c15u;
}

ALWAYS_INLINE bool stack_room_is_in_handler(uint64_t state)
{
    uint32_t depth = this_thread.record->stack.identity.signal_depth;
    return depth && depth <= live_depth(state) &&
           top_of((uint64_t)depth * FRAME_BYTES)->flags & FRAME_SIGNAL;
}

ALWAYS_INLINE bool stack_room_is_certain(const struct hook_call *call)
{
    if (this_thread.variant == VARIANT_OFF)
        return true;
    enum hook_mode mode = hook_mode_now();
    if (this_thread.variant == VARIANT_UNSTARTED || mode == HOOK_MODE_FORKED)
        return false;
    /* A thread that stays asleep ignores the functions of trace.h, and needs no room for that. */
    if (this_thread.variant == VARIANT_ASLEEP)
        return call->is_api && (mode == HOOK_MODE_NONE || mode == HOOK_MODE_PATCH_OUT);
    uint64_t state = *this_thread.state;
    if (stack_room_is_in_handler(state))
        return false;
    uint64_t place = stack_room_place_of(call);
    return top_of(state)->sp - call->sp + SAME_STACK_BYTES < (uint64_t)2 * SAME_STACK_BYTES ||
           atomic_load_explicit(&stack_room_places[place >> (64 - PLACE_ORDER)],
                                memory_order_relaxed) == place;
}

/* Remembers the place of a call that was in doubt, unless the call is inside a signal handler. It
 * runs on a spare stack. */
void stack_room_learn(const struct hook_call *call);

#endif
