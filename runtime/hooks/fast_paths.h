/* The short ways to record or pass an event, of which every kind of hook is made. Each returns
 * false if the event has to go to slow_path_record. For the hooks. */
#ifndef RUNTIME_HOOKS_FAST_PATHS_H
#define RUNTIME_HOOKS_FAST_PATHS_H

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/hooks/slow_path.h"
#include "runtime/record/thread_mode.h"
#include "runtime/state/clock.h"
#include "runtime/state/modules.h"
#include "runtime/state/policy.h"
#include "runtime/state/settings.h"

/* The runtime is always built with optimisation. */
#define HOOK_CALL(exits)                                                                           \
    {                                                                                              \
        .function = (uintptr_t)function, .call_site = (uintptr_t)call_site,                        \
        .site = (uintptr_t)__builtin_return_address(0), .sp = CPU_CALLER_SP(), .is_exit = (exits)  \
    }

ALWAYS_INLINE bool push_frame(uint64_t state, const struct hook_call *call, uint32_t flags)
{
    struct live_frame *top = top_of(state);
    uint32_t inlined;
    if (UNLIKELY((uint32_t)state >= this_thread.top_limit) ||
        UNLIKELY(!top_is_parent(top, call, &inlined)))
        return false;
    frame_fill(top + 1, call, flags | inlined);
    return true;
}

/* The ticks since the epoch began, read after the state so that no handler's stamp is later. */
ALWAYS_INLINE uint64_t stamp(bool is_plain)
{
    if (!is_plain && this_thread.fence_ticks)
        cpu_fence();
    return (is_plain ? cpu_ticks() : clock_ticks()) - ONCE(this_thread.epoch_ticks);
}

/* Under TRACE_TINY=count, a timed slot has to follow one that gives the depth. */
ALWAYS_INLINE bool settle_depth(uint64_t *state, bool is_plain)
{
    if (is_plain || settings.tiny != TINY_COUNT)
        return true;
    uint64_t before = *state;
    *state = state_after(before, 0);
    return commit(before, slot_untimed(SLOT_DEPTH, live_depth(before)), 0);
}

ALWAYS_INLINE bool enter_timed(const struct hook_call *call, bool is_plain)
{
    uint64_t state = *this_thread.state;
    uint64_t ticks = stamp(is_plain);
    return LIKELY(ticks <= SLOT_LOW_MASK) && settle_depth(&state, is_plain) &&
           push_frame(state, call, 0) && commit(state, slot_timed(call->function, ticks), 1);
}

ALWAYS_INLINE bool exit_timed(const struct hook_call *call, bool is_plain)
{
    uint64_t state = *this_thread.state;
    uint64_t ticks = stamp(is_plain);
    return LIKELY(ticks <= SLOT_LOW_MASK) && LIKELY(top_is_exiting(top_of(state), call)) &&
           settle_depth(&state, is_plain) && commit(state, slot_timed(SLOT_EXIT, ticks), -1);
}

/* An untimed event reads no clock, so it cannot notice a fork by the epoch as timed ones do. */
ALWAYS_INLINE bool enter_selectively(const struct hook_call *call)
{
    enum policy policy = policy_of(call->function);
    uint64_t state = *this_thread.state;
    if (policy == POLICY_UNTIMED && live_depth(state) < UNTIMED_DEPTH_LIMIT)
        return !lifecycle_missed_fork() && push_frame(state, call, FRAME_UNTIMED) &&
               commit(state, slot_counted(call->function, live_depth(state)), 1);
    if (policy == POLICY_DROPPED)
        return is_dropped_for_good(call);
    if (settings.tiny == TINY_SKIP && policy_of(top_of(state)->function) == POLICY_DROPPED)
        return false;
    return (policy != POLICY_UNKNOWN || !settings_filter_functions()) && enter_timed(call, false);
}

ALWAYS_INLINE bool exit_selectively(const struct hook_call *call)
{
    uint64_t state = *this_thread.state;
    const struct live_frame *top = top_of(state);
    if (!top_is_exiting(top, call))
        return policy_of(call->function) == POLICY_DROPPED && is_dropped_for_good(call);
    if (!(top->flags & FRAME_UNTIMED))
        return exit_timed(call, false);
    return !lifecycle_missed_fork() && cpu_store_if(this_thread.state, state, state - FRAME_BYTES);
}

/* With no slot, the state does not show that a handler has used the new frame meanwhile. */
ALWAYS_INLINE void fill_top_again(const struct hook_call *call)
{
    struct live_frame *top = top_of(*this_thread.state);
    frame_fill(top, call, !call->is_bare && top[-1].sp == call->sp ? FRAME_INLINED : 0);
}

ALWAYS_INLINE bool keep_stack(const struct hook_call *call)
{
    uint64_t state = *this_thread.state;
    if (!thread_mode_stays_detached(state))
        return false;
    bool is_done = call->is_exit && top_is_exiting(top_of(state), call) &&
                   cpu_store_if(this_thread.state, state, state - FRAME_BYTES);
    if (!is_done) {
        enum policy policy = settings_have_policy() ? policy_of(call->function) : POLICY_TIMED;
        if (policy == POLICY_DROPPED)
            return is_dropped_for_good(call);
        if (call->is_exit || (policy == POLICY_UNKNOWN && settings_filter_functions()) ||
            !push_frame(state, call, 0) ||
            !cpu_store_if(this_thread.state, state, state + FRAME_BYTES))
            return false;
        fill_top_again(call);
    }
    if (this_thread.is_dropping)
        counter_add(&this_thread.record->live->dropped_events, 1);
    return true;
}

ALWAYS_INLINE bool is_idle(void)
{
    return this_thread.variant == VARIANT_OFF ||
           (this_thread.variant == VARIANT_ASLEEP && hook_mode_now() == HOOK_MODE_NONE);
}

ALWAYS_INLINE bool pass_detached(const struct hook_call *call)
{
    return this_thread.variant == VARIANT_ASLEEP
               ? hook_mode_now() == HOOK_MODE_PATCH_OUT && stays_while_dormant(call)
               : keep_stack(call);
}

/* For an entry from a module that has not announced itself. */
ALWAYS_INLINE void learn_unannounced_module(uint64_t site)
{
    if (UNLIKELY(!modules_know_page(site)) && !is_idle())
        slow_path_learn_module(site);
}

/* Any variant but the plain one. */
ALWAYS_INLINE bool pass_otherwise(const struct hook_call *call)
{
    if (this_thread.variant == VARIANT_FENCED)
        return call->is_exit ? exit_timed(call, false) : enter_timed(call, false);
    if (this_thread.variant == VARIANT_SELECTIVE)
        return call->is_exit ? exit_selectively(call) : enter_selectively(call);
    return is_idle() || (this_thread.variant > VARIANT_OFF && pass_detached(call));
}

ALWAYS_INLINE bool pass_plainly(const struct hook_call *call)
{
    return LIKELY(this_thread.variant == VARIANT_PLAIN) &&
           LIKELY(call->is_exit ? exit_timed(call, true) : enter_timed(call, true));
}

#endif
