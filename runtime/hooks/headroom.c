#include "runtime/hooks/headroom.h"

#include "runtime/state/attention.h"
#include "runtime/state/threads.h"

enum {
    /* No alternate stack is smaller, so the end of one is never so near to a frame outside it. */
    SAME_STACK_BYTES = 2048,
    PLACE_ORDER = 10,
    /* Handlers that are instrumented show in the frames, however far up they are. */
    WALKED_FRAMES = 32,
};

/* Hashes of places that were seen outside handlers. A place is a call site with a stack pointer. */
static _Atomic uint64_t plain_places[1 << PLACE_ORDER];

ALWAYS_INLINE uint64_t place_of(const struct hook_call *call)
{
    return ((call->call_site ^ call->site << 20) * 0xd6e8feb86659fd93u + call->sp) *
           0x9e3779b97f4a7c15u;
}

ALWAYS_INLINE bool has_open_handler(uint64_t state)
{
    uint32_t depth = local.thread->stack.signal_depth;
    return depth && depth <= live_depth(state) &&
           top_of((uint64_t)depth * FRAME_BYTES)->flags & FRAME_SIGNAL;
}

bool headroom_is_certain(const struct hook_call *call)
{
    if (local.variant == VARIANT_OFF)
        return true;
    enum duty duty = attention_duty();
    if (local.variant == VARIANT_UNSTARTED || duty == DUTY_FORKED)
        return false;
    /* A thread that stays asleep does nothing about a zone. */
    if (local.variant == VARIANT_ASLEEP)
        return call->is_api && (duty == DUTY_NONE || duty == DUTY_PATCH_OUT);
    uint64_t state = *local.state;
    if (has_open_handler(state))
        return false;
    uint64_t place = place_of(call);
    return top_of(state)->sp - call->sp + SAME_STACK_BYTES < (uint64_t)2 * SAME_STACK_BYTES ||
           atomic_load_explicit(&plain_places[place >> (64 - PLACE_ORDER)], memory_order_relaxed) ==
               place;
}

void headroom_learn(const struct hook_call *call)
{
    if (has_open_handler(*local.state))
        return;
    struct machine_frame frame = {.pc = call->site, .sp = call->sp, .fp = call->fp};
    if (call->is_bare)
        frame = (struct machine_frame){.pc = call->call_site, .sp = call->sp + 8, .fp = call->fp};
    enum unwind_result result = UNWIND_CALLER;
    for (int i = 0; i < WALKED_FRAMES && result == UNWIND_CALLER; i++)
        result = unwind_step(&frame);
    uint64_t place = place_of(call);
    if (result != UNWIND_SIGNAL)
        atomic_store_explicit(&plain_places[place >> (64 - PLACE_ORDER)], place,
                              memory_order_relaxed);
}
