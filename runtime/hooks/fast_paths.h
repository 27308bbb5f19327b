/* The fast paths in C, from which every kind of hook is put together. Each records or skips a
 * common event without a system call or a lock. It returns false if the event has to go to
 * slow_path_record instead. For the hooks. */
#ifndef RUNTIME_HOOKS_FAST_PATHS_H
#define RUNTIME_HOOKS_FAST_PATHS_H

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/hooks/slow_path.h"
#include "runtime/record/thread_mode.h"
#include "runtime/state/beat.h"
#include "runtime/state/clock.h"
#include "runtime/state/modules.h"
#include "runtime/state/policy.h"
#include "runtime/state/settings.h"

/* Describes the call of the hook that uses this. It relies on tail calls, so the runtime is always
 * built with optimisation. */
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

/* The first frame of a signal handler is left to the slow path, which keeps the last_site of the
 * frame that was interrupted. */
ALWAYS_INLINE bool may_pop(struct live_frame *top, const struct hook_call *call)
{
    if (UNLIKELY(!top_is_exiting(top, call)) || UNLIKELY(top->flags & FRAME_SIGNAL))
        return false;
    top[-1].last_site = (uint32_t)call->site;
    return true;
}

ALWAYS_INLINE void fence(void)
{
    if (LIKELY(!this_thread.trial_fences)) {
        cpu_fence();
        return;
    }
    uint64_t start_ticks = cpu_ticks();
    cpu_fence();
    this_thread.trial_ticks += (uint32_t)(cpu_ticks() - start_ticks);
    this_thread.trial_fences++;
}

/* The ticks since the epoch began. The caller reads the state word first, so that no event which a
 * handler has committed has a later stamp. `is_plain` means the processor's counter with no
 * fence. */
ALWAYS_INLINE uint64_t stamp(bool is_plain)
{
    if (!is_plain && this_thread.fence_ticks)
        fence();
    return (is_plain ? cpu_ticks() : clock_ticks()) - ONCE(this_thread.epoch_ticks);
}

/* Untimed exits have no slots, so a slot with the depth has to come before each timed one. */
ALWAYS_INLINE bool settle_depth(uint64_t *state, bool is_plain)
{
    if (is_plain || !this_thread.is_counting)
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
    return LIKELY(ticks <= SLOT_LOW_MASK) && may_pop(top_of(state), call) &&
           settle_depth(&state, is_plain) && commit(state, slot_timed(SLOT_EXIT, ticks), -1);
}

/* A timed event notices a fork because the epoch has run out. An untimed one reads no clock, and
 * notices by the beat. */
ALWAYS_INLINE bool enter_selectively(const struct hook_call *call)
{
    enum policy policy = policy_of(call->function);
    uint64_t state = *this_thread.state;
    if (policy == POLICY_UNTIMED && (uint32_t)state < this_thread.counted_limit)
        return this_thread.beat == beat_now() && push_frame(state, call, FRAME_UNTIMED) &&
               fill_slot(state, slot_counted(call->function, live_depth(state))) &&
               commit_quickly(state, state_after(state, 1));
    if (policy == POLICY_DROPPED)
        return is_dropped_for_good(call);
    if (settings.tiny == TINY_SKIP && policy_of(top_of(state)->function) == POLICY_DROPPED)
        return false;
    return (policy != POLICY_UNKNOWN || !settings_filter_functions()) && enter_timed(call, false);
}

ALWAYS_INLINE bool exit_selectively(const struct hook_call *call)
{
    uint64_t state = *this_thread.state;
    struct live_frame *top = top_of(state);
    if (!top_is_exiting(top, call))
        return policy_of(call->function) == POLICY_DROPPED && is_dropped_for_good(call);
    if (!(top->flags & FRAME_UNTIMED))
        return exit_timed(call, false);
    if (this_thread.beat != beat_now())
        return false;
    top[-1].last_site = (uint32_t)call->site;
    return commit_quickly(state, state - FRAME_BYTES);
}

/* A detached thread stores no slot, so its state word is unchanged after a handler has pushed and
 * popped the same frame. The frame is therefore filled again once it is the top. */
ALWAYS_INLINE void fill_top_again(const struct hook_call *call)
{
    struct live_frame *top = top_of(*this_thread.state);
    frame_fill(top, call, !call->is_bare && top[-1].sp == call->sp ? FRAME_INLINED : 0);
}

/* Keeps the frames of a detached thread up to date. */
ALWAYS_INLINE bool keep_stack(const struct hook_call *call)
{
    uint64_t state = *this_thread.state;
    if (!thread_mode_stays_detached(state))
        return false;
    bool is_done = call->is_exit && may_pop(top_of(state), call) &&
                   cpu_store_if(this_thread.state, state, state - FRAME_BYTES);
    if (!is_done) {
        enum policy policy = settings_drop_functions() ? policy_of(call->function) : POLICY_TIMED;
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

/* For an entry from a module without an anchor, which the runtime may not have listed yet. */
ALWAYS_INLINE void learn_unannounced_module(uint64_t site)
{
    if (UNLIKELY(!modules_know_page(site)) && !is_idle())
        slow_path_learn_module(site);
}

/* Handles an event under any variant but the plain one. */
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
