/* The fast paths that fast_hooks.S leaves to C: with a fence, by a policy, by the OS clock, or on a
 * detached thread. An event that they cannot handle at once goes to slow_path_record. */
#include "runtime/hooks/hooks.h"

#include "runtime/hooks/fast_paths.h"

#define AGREES(a, b) _Static_assert((long)(a) == (long)(b), #b " is out of date")
AGREES(offsetof(struct hook_state, variant), OFFSET_VARIANT);
AGREES(offsetof(struct hook_state, top_limit), OFFSET_TOP_LIMIT);
AGREES(offsetof(struct hook_state, counted_limit), OFFSET_COUNTED_LIMIT);
AGREES(offsetof(struct hook_state, buffer_mask), OFFSET_BUFFER_MASK);
AGREES(offsetof(struct hook_state, buffer), OFFSET_BUFFER);
AGREES(offsetof(struct hook_state, frames), OFFSET_FRAMES);
AGREES(offsetof(struct hook_state, state), OFFSET_STATE);
AGREES(offsetof(struct hook_state, epoch_ticks), OFFSET_EPOCH_TICKS);
AGREES(offsetof(struct hook_state, slot_limit), OFFSET_SLOT_LIMIT);
AGREES(offsetof(struct hook_state, stack_only_limit), OFFSET_STACK_ONLY_LIMIT);
AGREES(offsetof(struct live_frame, function), FRAME_FUNCTION);
AGREES(offsetof(struct live_frame, call_site), FRAME_CALL_SITE);
AGREES(offsetof(struct live_frame, sp), FRAME_SP);
AGREES(offsetof(struct live_frame, hook_site), FRAME_HOOK_SITE);
AGREES(offsetof(struct live_frame, flags), FRAME_FLAGS);
AGREES(offsetof(struct live_frame, entry_sp), FRAME_ENTRY_SP);
AGREES(FRAME_MOVED, IS_MOVED);
AGREES(sizeof(struct live_frame), FRAME_BYTES);
AGREES(FRAME_BYTES / sizeof(uint64_t), SLOT_WORDS_PER_FRAME);
AGREES(VARIANT_PLAIN, IS_PLAIN);
AGREES(VARIANT_SELECTIVE, IS_SELECTIVE);
AGREES(VARIANT_STACK_ONLY, IS_STACK_ONLY);
AGREES(HOOK_MODE_KEEP_STACKS, TO_KEEP_STACKS);
AGREES(VACANT_SLOT, IS_VACANT);
AGREES(FRAME_INLINED, IS_INLINED);
AGREES(FRAME_UNTIMED, IS_UNTIMED);
AGREES(SLOT_LOW_MASK, LAST_TICK_OF_EPOCH);
AGREES(SLOT_COUNTED_BITS, COUNTED_BITS);
AGREES(sizeof policy_untimed - sizeof *policy_untimed, SHORTCUT_OFFSET_MASK);

#define STEP static HOOK

STEP void enter_slowly(void *function, void *call_site)
{
    struct hook_call call = HOOK_CALL(false);
    call.fp = CPU_CALLER_FP();
    slow_path_record(&call);
}

STEP void exit_slowly(void *function, void *call_site)
{
    struct hook_call call = HOOK_CALL(true);
    call.fp = CPU_CALLER_FP();
    slow_path_record(&call);
}

/* Around a call with arguments on the stack, the top frame's stack pointer moves down and back up.
 * That is the commonest reason for a quick test to fail, so this updates the frame. True if the
 * test is worth trying again. */
ALWAYS_INLINE bool follow_stack_arguments(const struct hook_call *call)
{
    if (this_thread.variant == VARIANT_ASLEEP)
        return false;
    uint64_t state = *this_thread.state;
    if (lifecycle_missed_fork() || live_depth(state) == 0)
        return false;
    struct live_frame *top = top_of(state);
    uint64_t sp = frame_entry_sp(top);
    if (sp != call->sp && !call->is_exit)
        sp -= argument_bytes(call->call_site);
    return frame_move(top, sp);
}

HOOK void hook_enter_again(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(false);
    if (follow_stack_arguments(&call))
        trace_hook_enter(function, call_site);
    else
        enter_slowly(function, call_site);
}

HOOK void hook_exit_again(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(true);
    if (follow_stack_arguments(&call))
        trace_hook_exit(function, call_site);
    else
        exit_slowly(function, call_site);
}

STEP void enter_by_policy(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(false);
    if (!enter_selectively(&call))
        hook_enter_again(function, call_site);
}

STEP void exit_by_policy(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(true);
    if (!exit_selectively(&call))
        hook_exit_again(function, call_site);
}

STEP void enter_fenced(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(false);
    cpu_fence();
    if (!enter_timed(&call, true))
        hook_enter_again(function, call_site);
}

STEP void exit_fenced(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(true);
    cpu_fence();
    if (!exit_timed(&call, true))
        hook_exit_again(function, call_site);
}

STEP void enter_detached(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(false);
    if (!pass_detached(&call))
        hook_enter_again(function, call_site);
}

STEP void exit_detached(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(true);
    if (!pass_detached(&call))
        hook_exit_again(function, call_site);
}

HOOK void hook_fill_top_again(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(false);
    fill_top_again(&call);
}

/* A handler has attached the thread in the middle of a paused hook, which was changing the top's
 * offset from `before` to `after`. If the handler came before the hook's store, the frames that it
 * listed lack this event. This then undoes the store and returns true, and the event starts over.
 * Timed slots do not depend on the depth, so another handler does no harm meanwhile. */
ALWAYS_INLINE bool take_back_depth(uint32_t before, uint32_t after)
{
    bool had_frames = this_thread.handled_top == before || this_thread.handled_top == after;
    if ((had_frames ? this_thread.handled_top : this_thread.attached_top) == after)
        return false;
    *(volatile uint32_t *)this_thread.state = before;
    return true;
}

HOOK void hook_enter_overtaken(void *function, void *call_site, uint32_t top)
{
    if (take_back_depth(top - FRAME_BYTES, top))
        trace_hook_enter(function, call_site);
}

HOOK void hook_exit_overtaken(void *function, void *call_site, uint32_t top)
{
    if (take_back_depth(top + FRAME_BYTES, top))
        trace_hook_exit(function, call_site);
}

HOOK void hook_enter_otherwise(void *function, void *call_site)
{
    if (this_thread.variant == VARIANT_FENCED)
        enter_fenced(function, call_site);
    else if (this_thread.variant == VARIANT_SELECTIVE)
        enter_by_policy(function, call_site);
    else if (this_thread.variant < VARIANT_OFF)
        enter_slowly(function, call_site);
    else if (!is_idle())
        enter_detached(function, call_site);
}

HOOK void hook_exit_otherwise(void *function, void *call_site)
{
    if (this_thread.variant == VARIANT_FENCED)
        exit_fenced(function, call_site);
    else if (this_thread.variant == VARIANT_SELECTIVE)
        exit_by_policy(function, call_site);
    else if (this_thread.variant < VARIANT_OFF)
        exit_slowly(function, call_site);
    else if (!is_idle())
        exit_detached(function, call_site);
}
