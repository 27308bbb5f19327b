/* The fast paths. Whatever they cannot settle at once goes to general_record. */
#include "runtime/hooks/hooks.h"

#include "runtime/hooks/general.h"
#include "runtime/hooks/lifecycle.h"
#include "runtime/state/clock.h"
#include "runtime/state/modules.h"
#include "runtime/state/policy.h"
#include "runtime/state/settings.h"

_Thread_local struct local local __attribute__((tls_model("initial-exec")));

/* A hook passes an event on by a tail call, so these builtins describe the instrumented function
 * in every step. This file is always built with optimisation. */
#define HOOK_CALL(exits)                                                                           \
    {                                                                                              \
        .function = (uintptr_t)function, .call_site = (uintptr_t)call_site,                        \
        .site = (uintptr_t)__builtin_return_address(0), .sp = (uintptr_t)__builtin_dwarf_cfa(),    \
        .is_exit = (exits)                                                                         \
    }
#define STEP static __attribute__((noinline))

ALWAYS_INLINE bool commit_timed(const struct view *view, uint64_t value, uint64_t ticks,
                                int64_t depth_step)
{
    return LIKELY(ticks >> EPOCH_SHIFT == local.epoch) &&
           view_commit(view, slot_timed(value, ticks), depth_step);
}

ALWAYS_INLINE bool prepare_entry(struct view *view, const struct hook_call *call, uint32_t flags)
{
    uint32_t inlined;
    if (UNLIKELY(!view_take(view)) || UNLIKELY((uint32_t)view->state >= local.top_limit) ||
        UNLIKELY(!top_is_parent(view->top, call, &inlined)))
        return false;
    frame_fill(view->top + 1, call, flags | inlined);
    return true;
}

ALWAYS_INLINE bool enter_plainly(const struct hook_call *call)
{
    struct view view;
    return prepare_entry(&view, call, 0) && commit_timed(&view, call->function, cpu_ticks(), 1);
}

ALWAYS_INLINE bool exit_plainly(const struct hook_call *call)
{
    struct view view;
    return LIKELY(view_take(&view)) && LIKELY(top_is_exiting(view.top, call)) &&
           commit_timed(&view, SLOT_EXIT, cpu_ticks(), -1);
}

ALWAYS_INLINE bool is_dropped_for_good(const struct hook_call *call)
{
    return is_tail_exit(call) || policy_of(call->site | POLICY_SITE_BIT) != POLICY_UNKNOWN;
}

/* An untimed event reads no clock, so it cannot notice a fork by the epoch as timed ones do. */
ALWAYS_INLINE bool commit_untimed(const struct view *view, uint64_t value, int64_t depth_step)
{
    return LIKELY(!lifecycle_missed_fork()) &&
           view_commit(view, slot_untimed(SLOT_CALL, value), depth_step);
}

ALWAYS_INLINE bool enter_untimed(const struct hook_call *call)
{
    struct view view;
    return prepare_entry(&view, call, FRAME_UNTIMED) && commit_untimed(&view, call->function, 1);
}

ALWAYS_INLINE bool exit_untimed(const struct hook_call *call)
{
    struct view view;
    return LIKELY(view_take(&view)) && LIKELY(top_is_exiting(view.top, call)) &&
           LIKELY(view.top->flags & FRAME_UNTIMED) && commit_untimed(&view, SLOT_EXIT, -1);
}

ALWAYS_INLINE bool enter_selectively(const struct hook_call *call)
{
    enum policy policy = policy_of(call->function);
    if (policy == POLICY_UNTIMED)
        return enter_untimed(call);
    if (policy == POLICY_DROPPED)
        return is_dropped_for_good(call);
    struct view view;
    return (policy == POLICY_TIMED || !settings_filter_functions()) &&
           prepare_entry(&view, call, 0) &&
           (settings.tiny != TINY_SKIP || policy_of(view.top->function) != POLICY_DROPPED) &&
           commit_timed(&view, call->function, clock_ticks(), 1);
}

ALWAYS_INLINE bool exit_selectively(const struct hook_call *call)
{
    struct view view;
    if (!view_take(&view))
        return false;
    if (!top_is_exiting(view.top, call))
        return policy_of(call->function) == POLICY_DROPPED && is_dropped_for_good(call);
    if (view.top->flags & FRAME_UNTIMED)
        return commit_untimed(&view, SLOT_EXIT, -1);
    return commit_timed(&view, SLOT_EXIT, clock_ticks(), -1);
}

/* Asking for its own frame's address makes a function save its caller's frame pointer there. */
STEP void enter_generally(void *function, void *call_site)
{
    struct hook_call call = HOOK_CALL(false);
    call.fp = *(const uint64_t *)__builtin_frame_address(0);
    general_record(&call);
}

STEP void exit_generally(void *function, void *call_site)
{
    struct hook_call call = HOOK_CALL(true);
    call.fp = *(const uint64_t *)__builtin_frame_address(0);
    general_record(&call);
}

STEP void enter_by_policy(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(false);
    if (!enter_selectively(&call))
        enter_generally(function, call_site);
}

STEP void exit_by_policy(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(true);
    if (!exit_selectively(&call))
        exit_generally(function, call_site);
}

/* Untimed calls come first, in a function that calls nothing and so has no registers to save. */
STEP void enter_otherwise(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(false);
    if (LIKELY(local.variant == VARIANT_SELECTIVE)) {
        if (policy_of(call.function) != POLICY_UNTIMED || UNLIKELY(!enter_untimed(&call)))
            enter_by_policy(function, call_site);
    } else if (local.variant != VARIANT_OFF) {
        enter_generally(function, call_site);
    }
}

STEP void exit_otherwise(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(true);
    if (LIKELY(local.variant == VARIANT_SELECTIVE)) {
        if (!exit_untimed(&call))
            exit_by_policy(function, call_site);
    } else if (local.variant != VARIANT_OFF) {
        exit_generally(function, call_site);
    }
}

void trace_hook_enter(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(false);
    if (UNLIKELY(local.variant != VARIANT_PLAIN))
        enter_otherwise(function, call_site);
    else if (UNLIKELY(!enter_plainly(&call)))
        enter_generally(function, call_site);
}

void trace_hook_exit(void *function, void *call_site)
{
    const struct hook_call call = HOOK_CALL(true);
    if (UNLIKELY(local.variant != VARIANT_PLAIN))
        exit_otherwise(function, call_site);
    else if (UNLIKELY(!exit_plainly(&call)))
        exit_generally(function, call_site);
}

void hook_unannounced_enter(void *function, void *call_site)
{
    uint64_t site = (uintptr_t)__builtin_return_address(0);
    if (UNLIKELY(!modules_know_page(site)) && local.variant != VARIANT_OFF)
        lifecycle_meet_code(site);
    trace_hook_enter(function, call_site);
}

/* These hooks are told no function, but any address inside it names it. */
ALWAYS_INLINE struct hook_call bare_call(const uint64_t *sp, uint64_t fp, bool is_exit)
{
    return (struct hook_call){
        sp[0] - BARE_CALL_BYTES, sp[1], sp[0], (uintptr_t)(sp + 1), fp, is_exit, true};
}

STEP void record_bare_otherwise(const uint64_t *sp, uint64_t fp, bool is_exit)
{
    const struct hook_call call = bare_call(sp, fp, is_exit);
    if (local.variant == VARIANT_OFF ||
        (local.variant == VARIANT_SELECTIVE &&
         (is_exit ? exit_selectively(&call) : enter_selectively(&call))))
        return;
    cpu_guard_vector_registers();
    general_record(&call);
}

void hook_bare_enter(const uint64_t *sp, uint64_t fp)
{
    const struct hook_call call = bare_call(sp, fp, false);
    if (UNLIKELY(local.variant != VARIANT_PLAIN) || UNLIKELY(!enter_plainly(&call)))
        record_bare_otherwise(sp, fp, false);
}

void hook_bare_exit(const uint64_t *sp, uint64_t fp)
{
    const struct hook_call call = bare_call(sp, fp, true);
    if (UNLIKELY(local.variant != VARIANT_PLAIN) || UNLIKELY(!exit_plainly(&call)))
        record_bare_otherwise(sp, fp, true);
}

void hook_unannounced_bare_enter(const uint64_t *sp, uint64_t fp)
{
    if (UNLIKELY(!modules_know_page(*sp)) && local.variant != VARIANT_OFF) {
        cpu_guard_vector_registers();
        lifecycle_meet_code(*sp);
    }
    hook_bare_enter(sp, fp);
}
