/* The fast paths that fast_hooks.S leaves to C: with a fence, by a policy, by the OS clock, on a
 * detached thread, or a series of fused sites call by call. An event that they cannot handle at
 * once goes to slow_path_record. */
#include "runtime/hooks/hooks.h"

#include "runtime/hooks/fast_paths.h"
#include "runtime/state/fused_sites.h"

#define STEP static HOOK

/* What a hook call of a series costs in C, in the steps of cost_sampling.c. */
enum { STEPS_OF_FUSED_CALL = 4 };

/* Around a call with arguments on the stack, the top frame's stack pointer moves down and back up.
 * That is the commonest reason for a quick test to fail, so this updates the frame. True if the
 * test is worth trying again. */
ALWAYS_INLINE bool follow_stack_arguments(const struct hook_call *call)
{
    if (this_thread.variant == VARIANT_UNSTARTED || this_thread.variant == VARIANT_ASLEEP)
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

/* Where a thread stands in a series: after the site that it has last passed, or else at its start.
 * A signal handler starts anew, even if the code that it has interrupted is in the same series. */
static const struct fused_site *next_in_series(const struct fused_site *site,
                                               const struct hook_call *call)
{
    const struct fused_site *first = site - site->index;
    if (!this_thread.record || this_thread.variant == VARIANT_UNSTARTED ||
        this_thread.variant == VARIANT_ASLEEP)
        return first;
    const struct live_frame *top = top_of(*this_thread.state);
    for (const struct fused_site *passed = first; passed < site; passed++)
        if (top->last_site == (uint32_t)passed->site)
            return top->sp != call->sp && slow_path_is_in_handler(call) ? first : passed + 1;
    return first;
}

/* A function may have been found not to be tiny any more. The hook in assembly does not look at
 * policies, so it is then barred from the series. */
static void follow_policies(struct fused_site *last)
{
    uint32_t bar = 0;
    for (const struct fused_site *site = last - last->index; site <= last; site++)
        if (!site->is_exit && policy_of(site->function) != POLICY_UNTIMED)
            bar = BEAT_BARRED;
    if (last->bar != bar)
        last->bar = bar;
}

/* The series has just been recorded, so the frames that it leaves open are on top. */
static void learn_parent(struct fused_site *last)
{
    struct fused_effect *effect = fused_effect_of(last);
    if (effect->words[0] || effect->begins_function)
        return;
    uint32_t depth = live_depth(*this_thread.state);
    for (const uint64_t *opened = effect->words + 1; *opened && depth; opened += 2)
        depth--;
    uint64_t parent = recording_frames()[depth].function;
    if (effect->parent != parent)
        effect->parent = parent;
}

/* Records the calls of a series one by one, up to this one. */
static void record_series(struct fused_site *site, struct hook_call *call)
{
    for (const struct fused_site *next = next_in_series(site, call); next <= site; next++) {
        this_thread.steps_in_c += STEPS_OF_FUSED_CALL;
        call->function = next->function;
        call->site = next->site;
        call->is_exit = next->is_exit;
        call->is_misplaced = next == site && !fused_site_is_last(site);
        if (call->is_misplaced ||
            !(pass_otherwise(call) || (follow_stack_arguments(call) && pass_otherwise(call))))
            slow_path_record(call);
    }
    if (fused_site_is_last(site) && this_thread.variant == VARIANT_SELECTIVE) {
        follow_policies(site);
        learn_parent(site);
    }
}

/* Any event may be at a fused site, whichever way it has come here. */
static __attribute__((noinline)) void record_slowly(struct hook_call *call)
{
    struct fused_site *site = fused_sites_find(call->site);
    call->is_misplaced = site != NULL;
    if (site && site->function == call->function)
        record_series(site, call);
    else
        slow_path_record(call);
    if (site && !fused_site_is_last(site))
        this_thread.beat = BEAT_UNSEEN;
}

STEP void enter_slowly(void *function, void *call_site)
{
    struct hook_call call = HOOK_CALL(false);
    call.fp = CPU_CALLER_FP();
    record_slowly(&call);
}

STEP void exit_slowly(void *function, void *call_site)
{
    struct hook_call call = HOOK_CALL(true);
    call.fp = CPU_CALLER_FP();
    record_slowly(&call);
}

HOOK void hook_enter_fused(void *function, void *call_site)
{
    if (!is_idle())
        enter_slowly(function, call_site);
}

HOOK void hook_exit_fused(void *function, void *call_site)
{
    if (!is_idle())
        exit_slowly(function, call_site);
}

/* The hook of a series may have used the register in which it got its function. */
ALWAYS_INLINE void *function_after_restart(void *function, uint64_t site)
{
    this_thread.restart_ticks = cpu_ticks();
    const struct fused_site *fused = fused_sites_find(site);
    return fused ? (void *)fused->function : function;
}

HOOK void hook_enter_restarted(void *function, void *call_site)
{
    hook_enter_fused(function_after_restart(function, (uintptr_t)__builtin_return_address(0)),
                     call_site);
}

HOOK void hook_exit_restarted(void *function, void *call_site)
{
    hook_exit_fused(function_after_restart(function, (uintptr_t)__builtin_return_address(0)),
                    call_site);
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
    fence();
    if (!enter_timed(&call, true))
        hook_enter_again(function, call_site);
}

STEP void exit_fenced(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(true);
    fence();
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
