#include "runtime/stack/locate.h"

#include "runtime/platform/os.h"
#include "runtime/platform/trampolines.h"

enum {
    /* Where a walk cannot go on, a frame is taken for the parent if it is at most this far up the
     * stack. Any further, and the call is more likely on another stack. */
    REACH_WITHOUT_TABLES_BYTES = 8 << 10,
    REACH_THROUGH_GENERATED_BYTES = 1 << 20,
    SCAN_LIMIT_BYTES = 16 << 20,
    GUESS_LIMIT_FRAMES = 64,
    UNSEEN_FRAME_BYTES = 128 << 10,
};

/* A holder is a frame with a machine frame of its own. Its inlined frames follow it. */
static uint32_t last_inlined(const struct stack_view *stack, uint32_t holder)
{
    while (holder < stack->depth && (stack->frames[holder + 1].flags & FRAME_INLINED))
        holder++;
    return holder;
}

static bool holds(const struct live_frame *frame, uint64_t sp, const struct machine_frame *caller)
{
    return !(frame->flags & FRAME_INLINED) && frame->call_site == caller->pc &&
           frame_entry_sp(frame) >= sp && frame_entry_sp(frame) < caller->sp;
}

static uint32_t depth_below_handlers(const struct stack_view *stack)
{
    uint32_t first = stack->signal_depth;
    bool valid = first && first <= stack->depth && (stack->frames[first].flags & FRAME_SIGNAL);
    return valid ? first - 1 : stack->depth;
}

/* Returns the depth of the holder whose machine frame reaches from `sp` up to the caller's, or 0.
 * Frames lie at rising addresses toward the root, so the search goes on from `*next` for each
 * machine frame of the walk. The frames of signal handlers may be on another stack, so all of those
 * are looked at each time. */
static uint32_t find_holder(const struct stack_view *stack, uint32_t *next, uint64_t sp,
                            const struct machine_frame *caller)
{
    for (uint32_t depth = stack->depth; depth > depth_below_handlers(stack); depth--)
        if (holds(&stack->frames[depth], sp, caller))
            return depth;
    for (; *next && frame_entry_sp(&stack->frames[*next]) < caller->sp; --*next)
        if (holds(&stack->frames[*next], sp, caller))
            return *next;
    return 0;
}

/* Whether a function that starts in this frame's place is the target of its tail jump. A hook would
 * have seen it return. The "function" of a library call is no code. */
static bool has_jumped_to(const struct live_frame *frame, const struct hook_call *call)
{
    return !call->is_patched && trampolines_watch(frame->call_site) &&
           (frame->flags & FRAME_JUMPED || !unwind_function_start(frame->function));
}

/* The call comes from the machine frame in which `holder` was entered, or from a later machine
 * frame at the same place. This tells which, and so which inlined frames are still open. */
static void place_in_holder(const struct stack_view *stack, const struct hook_call *call,
                            uint32_t holder, struct placement *place)
{
    const struct live_frame *frames = stack->frames;
    place->depth = last_inlined(stack, holder);
    if (call->is_exit) {
        uint32_t depth = call->is_bare ? holder : place->depth;
        while (!call->is_bare && depth >= holder && frames[depth].function != call->function)
            depth--;
        place->is_exiting = depth >= holder;
        place->depth = place->is_exiting ? depth : place->depth;
        return;
    }
    /* An entry hook cannot run again while the frame that it opened is alive, so such a frame was
     * abandoned. */
    for (uint32_t depth = place->depth; depth >= holder; depth--)
        if (frames[depth].hook_site == (uint32_t)call->site)
            place->depth = depth - 1;
    bool starts_function =
        call->is_bare ||
        (frames[holder].function != call->function && call->site - call->function < NEAR_BYTES &&
         unwind_function_start(call->site - 1) == call->function);
    if (starts_function && has_jumped_to(&frames[holder], call)) {
        place->depth = holder;
        return;
    }
    if (starts_function)
        place->depth = holder - 1;
    while (starts_function && frame_has_jumped(&frames[place->depth], call->sp, call->call_site))
        place->depth--;
    place->is_inlined = place->depth >= holder;
    place->has_replaced_holder = !place->is_inlined;
}

static bool is_exit_of(const struct live_frame *frame, const struct hook_call *call)
{
    return frame->function == call->function && frame->call_site == call->call_site;
}

/* A function that jumps to its exit hook has already given up its machine frame. If this is the
 * same stack, that was the outermost machine frame below sp. */
static uint32_t find_tail_exit(const struct stack_view *stack, const struct hook_call *call)
{
    uint32_t outermost = 0;
    for (uint32_t depth = stack->depth; depth; depth--) {
        const struct live_frame *frame = &stack->frames[depth];
        if (frame_entry_sp(frame) >= call->sp)
            break;
        if (frame->flags & FRAME_INLINED)
            continue;
        bool is_near = frame[-1].sp == call->sp || call->sp - frame_entry_sp(frame) <= NEAR_BYTES;
        outermost = is_near && is_exit_of(frame, call) ? depth : 0;
        if (outermost && (frame->flags & FRAME_SIGNAL))
            break;
    }
    return outermost;
}

/* Takes the first step of a walk, out of the instrumented function. Without unwind tables, it
 * searches the stack for the function's return address. The machine frame ends at the first copy of
 * that address, or above it. On a processor whose calls push nothing, a copy says nothing of the
 * frame's end, and the walk cannot go on. */
static enum unwind_result step_from_hook(struct machine_frame *frame, const struct hook_call *call,
                                         struct placement *place)
{
    uint64_t slot = call->sp;
    if (!call->is_bare) {
        if (unwind_step(frame) == UNWIND_CALLER)
            return UNWIND_CALLER;
        place->is_guess = true;
        if (!CPU_CALLS_PUSH) {
            frame->sp += 8;
            return UNWIND_NO_RULE;
        }
        for (uint64_t word = 0; word != call->call_site; slot += 8)
            if (slot - call->sp > SCAN_LIMIT_BYTES || !unwind_read(slot, &word))
                return UNWIND_NO_RULE;
        slot -= 8;
    }
    /* Without tables, the caller's frame pointer is not known. A bare hook runs while that is still
     * in its register. */
    *frame = (struct machine_frame){
        .pc = call->call_site, .sp = slot + 8, .fp = call->is_bare ? call->fp : 0};
    return UNWIND_CALLER;
}

/* Whether the frame's return address is still on the stack. The stack has grown past the frame, so
 * if it had been abandoned, later calls would almost surely have overwritten that address. */
static bool is_intact(const struct live_frame *frame)
{
    uint64_t word = 0;
    for (uint64_t at = 0;
         at <= UNSEEN_FRAME_BYTES && unwind_read(frame_entry_sp(frame) + at, &word); at += 8)
        if (cpu_return_address(word) == frame->call_site)
            return true;
    return false;
}

/* The walk ended at `last` for lack of unwind tables. Frames at lower addresses are gone. Among the
 * others, the parent is one whose latest call left the return address of `last`. Failing that, it
 * is the nearest frame, if that is near enough. */
static void guess(const struct stack_view *stack, const struct machine_frame *last,
                  struct placement *place)
{
    const struct live_frame *frames = stack->frames;
    uint32_t nearest = stack->depth;
    while (nearest && frame_entry_sp(&frames[nearest]) < last->sp)
        nearest--;
    if (nearest == 0)
        return;
    /* This is a callback from a JVM or other generated code, which never has tables, or a signal in
     * such code. */
    if (place->end == UNWIND_NO_MODULE && (!place->is_in_handler || last->interrupted) &&
        frame_entry_sp(&frames[nearest]) - last->sp <= REACH_THROUGH_GENERATED_BYTES &&
        is_intact(&frames[nearest])) {
        place->is_found = true;
        place->depth = nearest;
        return;
    }
    for (uint32_t depth = nearest; CPU_CALLS_PUSH && depth && nearest - depth < GUESS_LIMIT_FRAMES;
         depth--) {
        /* If the frame above has the same return address, the word on the stack is that frame's,
         * and this call is a recursive one below it. */
        if (depth < nearest && frames[depth + 1].call_site == last->pc)
            break;
        uint64_t sp = frame_entry_sp(&frames[depth]);
        if (sp - last->sp <= REACH_THROUGH_GENERATED_BYTES && os_is_readable(sp - 8) &&
            cpu_word_below(sp) == last->pc) {
            place->is_found = true;
            place->is_guess = false;
            place->caller_sp = place->caller_sp == last->sp ? sp : place->caller_sp;
            place->depth = depth;
            return;
        }
    }
    bool is_far_plausible = place->end == UNWIND_NO_MODULE || place->is_in_handler;
    uint64_t reach = is_far_plausible ? REACH_THROUGH_GENERATED_BYTES : REACH_WITHOUT_TABLES_BYTES;
    reach = reach > stack->reach_bytes ? reach : stack->reach_bytes;
    place->is_found = place->is_guess = frame_entry_sp(&frames[nearest]) - last->sp <= reach;
    place->depth = nearest;
}

/* For when the end of the call's own machine frame is unknown. Returns the innermost holder that is
 * not gone, if it has the call's return address, and otherwise 0. An entry with a lower stack
 * pointer may be a recursive call, so only an exit may lie below its holder. */
static uint32_t find_own_holder(const struct stack_view *stack, const struct hook_call *call)
{
    uint32_t depth = stack->depth;
    while (depth && ((stack->frames[depth].flags & FRAME_INLINED) ||
                     frame_entry_sp(&stack->frames[depth]) < call->sp))
        depth--;
    const struct live_frame *frame = &stack->frames[depth];
    uint64_t reach = call->is_exit ? REACH_THROUGH_GENERATED_BYTES : 0;
    bool is_own = frame->call_site == call->call_site && frame_entry_sp(frame) - call->sp <= reach;
    return is_own ? depth : 0;
}

static void walk(const struct stack_view *stack, const struct hook_call *call,
                 struct placement *place)
{
    struct machine_frame frame = {.pc = call->site, .sp = call->sp, .fp = call->fp};
    uint32_t next = depth_below_handlers(stack);
    bool was_interrupted = false;
    for (bool is_first = !is_tail_exit(call);; is_first = false) {
        uint64_t sp = frame.sp;
        /* An interrupted callee may be a stub on the way to a hook. */
        uint64_t site = frame.interrupted || was_interrupted ? 0 : frame.pc;
        was_interrupted = frame.interrupted;
        place->high_sp = sp;
        /* The signal has interrupted a hook. That hook goes on from the frames as it saw them, so
         * none may be removed. */
        if (place->is_in_handler && unwind_is_in_hook(frame.pc)) {
            place->is_found = true;
            place->depth = stack->depth;
            place->is_exiting = call->is_exit && is_exit_of(&stack->frames[stack->depth], call);
            return;
        }
        place->end = is_first ? step_from_hook(&frame, call, place) : unwind_step(&frame);
        if (is_first)
            place->caller_sp = frame.sp;
        if (!CPU_CALLS_PUSH && is_first && place->is_guess) {
            uint32_t holder = find_own_holder(stack, call);
            place->caller_sp = 0;
            place->is_found = holder != 0;
            if (holder) {
                place_in_holder(stack, call, holder, place);
                return;
            }
        }
        if (place->end == UNWIND_SIGNAL) {
            place->is_in_handler = true;
            place->low_sp = frame.sp;
            next = depth_below_handlers(stack);
            continue;
        }
        if (place->end != UNWIND_CALLER)
            break;
        uint32_t holder = find_holder(stack, &next, sp, &frame);
        if (holder) {
            place->is_found = true;
            place->is_guess = false;
            place->depth = last_inlined(stack, holder);
            place->site = site;
            place->is_direct = !is_first && sp == place->caller_sp;
            if (is_first)
                place_in_holder(stack, call, holder, place);
            return;
        }
    }
    if (place->end == UNWIND_NO_RULE || place->end == UNWIND_NO_MODULE)
        guess(stack, &frame, place);
}

struct placement locate(const struct stack_view *stack, const struct hook_call *call)
{
    struct placement place = {.low_sp = call->sp, .caller_sp = call->sp};
    place.depth = is_tail_exit(call) ? find_tail_exit(stack, call) : 0;
    if (place.depth) {
        place.is_found = place.is_exiting = true;
        return place;
    }
    walk(stack, call, &place);
    if (place.is_found && call->is_exit && !place.is_exiting && place.depth < stack->depth &&
        is_exit_of(&stack->frames[place.depth + 1], call)) {
        place.depth++;
        place.is_exiting = true;
    }
    return place;
}
