#include "runtime/stack/stack_room.h"

/* The walk looks this far for a signal frame. An instrumented handler shows in the thread's frames,
 * however far up it is. */
enum { WALKED_FRAMES = 32 };

_Atomic uint64_t stack_room_places[1 << PLACE_ORDER];

void stack_room_learn(const struct hook_call *call)
{
    if (stack_room_is_in_handler(*this_thread.state))
        return;
    struct machine_frame frame = {.pc = call->site, .sp = call->sp, .fp = call->fp};
    if (call->is_bare)
        frame = (struct machine_frame){.pc = call->call_site, .sp = call->sp + 8, .fp = call->fp};
    enum unwind_result result = UNWIND_CALLER;
    for (int i = 0; i < WALKED_FRAMES && result == UNWIND_CALLER; i++)
        result = unwind_step(&frame);
    uint64_t place = stack_room_place_of(call);
    if (result != UNWIND_SIGNAL)
        atomic_store_explicit(&stack_room_places[place >> (64 - PLACE_ORDER)], place,
                              memory_order_relaxed);
}
