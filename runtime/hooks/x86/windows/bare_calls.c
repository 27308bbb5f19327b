/* The C behind the hooks of bare_hooks.S. MSVC calls its hooks inside a function's frame, and GCC
 * outside. The unwind tables tell which, and either call is passed on as if it had come from
 * outside.
 *
 * In all of these functions, `sp` points at the hook's own return address. */
#include "runtime/hooks/fast_paths.h"
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/lifecycle/windows/entrance.h"
#include "runtime/platform/x86/bare_call.h"

bool hook_bare_enter_quickly(const uint64_t *sp, uint64_t fp);
bool hook_bare_exit_quickly(const uint64_t *sp, uint64_t fp);
void hook_bare_slowly(const uint64_t *sp, uint64_t fp, bool is_exit);
void patched_aligned(void (*step)(const struct hook_call *), const struct hook_call *call);

/* A cache of hook calls for bare_hooks.S, indexed by the low bits of a hook's return address. An
 * entry has that address's other bits in its low half. The next 16 bits say how far above the
 * hook's return address the function's own lies. The last 16 say how far below that the function
 * was last seen to make calls. A wrong value there is safe, since it only makes a quick test
 * fail. */
extern _Atomic uint64_t hook_bare_sites[1 << BARE_SITE_ORDER];
_Atomic uint64_t hook_bare_sites[1 << BARE_SITE_ORDER];

void hooks_forget_sites(void)
{
    for (size_t i = 0; i < 1 << BARE_SITE_ORDER; i++)
        if (hook_bare_sites[i])
            hook_bare_sites[i] = 0;
}

ALWAYS_INLINE _Atomic uint64_t *place_of(uint64_t site)
{
    return &hook_bare_sites[site % (1 << BARE_SITE_ORDER)];
}

ALWAYS_INLINE bool is_of_site(uint64_t entry, uint64_t site)
{
    return (uint32_t)entry == site >> BARE_SITE_ORDER;
}

ALWAYS_INLINE void learn_site(uint64_t site, uint64_t above_bytes)
{
    if (above_bytes <= UINT16_MAX && !is_of_site(*place_of(site), site))
        atomic_store_explicit(place_of(site), site >> BARE_SITE_ORDER | above_bytes << 32,
                              memory_order_relaxed);
}

ALWAYS_INLINE void learn_calling_place(struct live_frame *parent, uint64_t sp)
{
    if (parent->flags != FRAME_MOVED || parent->sp == sp)
        return;
    parent->sp = sp;
    uint64_t site = parent->function + BARE_CALL_BYTES, entry = *place_of(site);
    uint64_t below_bytes = frame_stored_sp(parent) - sp;
    if (below_bytes <= UINT16_MAX && is_of_site(entry, site))
        atomic_store_explicit(place_of(site), entry << 16 >> 16 | below_bytes << 48,
                              memory_order_relaxed);
}

/* Bare hooks are not told the function's address, but any address inside the function names it. */
ALWAYS_INLINE struct hook_call call_at(uint64_t site, const uint64_t *frame_end, uint64_t fp,
                                       bool is_exit)
{
    return (struct hook_call){
        site - BARE_CALL_BYTES, frame_end[-1],  site, (uintptr_t)(frame_end - 1), fp,
        .is_exit = is_exit,     .is_bare = true};
}

/* A function without tables is a leaf, and has no frame. */
ALWAYS_INLINE bool find_call(const uint64_t *sp, uint64_t fp, bool is_exit, struct hook_call *call)
{
    struct unwind_rule rule;
    if (UNLIKELY(!unwind_cached_rule(*sp, &rule)))
        return false;
    const uint64_t *end = sp + 2;
    if (LIKELY((rule.kind | 1) == RULE_FROM_FP)) {
        end = (rule.kind == RULE_FROM_SP ? sp + 1 : (const uint64_t *)fp) + rule.offset_words;
        fp = rule.fp_words == RULE_UNSAVED ? fp : end[rule.fp_words];
    }
    if (rule.kind != RULE_FROM_FP)
        learn_site(*sp, (uintptr_t)(end - 1) - (uintptr_t)sp);
    *call = call_at(*sp, end, fp, is_exit);
    return true;
}

/* The system's clock may use any register, so it is left to the path that saves them all. */
static HOOK bool pass_bare_otherwise(const uint64_t *sp, uint64_t fp, bool is_exit)
{
    struct hook_call call;
    return is_idle() ||
           (!clock_reason_for_os && find_call(sp, fp, is_exit, &call) && pass_otherwise(&call));
}

ALWAYS_INLINE bool pass_bare(const uint64_t *sp, uint64_t fp, bool is_exit)
{
    struct hook_call call;
    if (UNLIKELY(this_thread.variant != VARIANT_PLAIN))
        return pass_bare_otherwise(sp, fp, is_exit);
    if (!find_call(sp, fp, is_exit, &call) || !pass_plainly(&call))
        return false;
    if (!is_exit)
        learn_calling_place(top_of(*this_thread.state) - 1, call.sp + sizeof *sp);
    return true;
}

bool hook_bare_enter_quickly(const uint64_t *sp, uint64_t fp)
{
    return pass_bare(sp, fp, false);
}

bool hook_bare_exit_quickly(const uint64_t *sp, uint64_t fp)
{
    return pass_bare(sp, fp, true);
}

struct slow_call {
    const uint64_t *sp;
    uint64_t fp;
    bool is_exit;
};

static void record(void *argument)
{
    const struct slow_call *slow = argument;
    struct machine_frame frame = {.pc = *slow->sp, .sp = (uintptr_t)(slow->sp + 1), .fp = slow->fp};
    if (unwind_step(&frame) != UNWIND_CALLER)
        frame.sp += sizeof frame.pc;
    struct hook_call call = call_at(*slow->sp, (const uint64_t *)frame.sp, frame.fp, slow->is_exit);
    if (!pass_otherwise(&call))
        slow_path_record(&call);
}

void hook_bare_slowly(const uint64_t *sp, uint64_t fp, bool is_exit)
{
    cpu_guard_vector_registers();
    cpu_call_foreign(record, &(struct slow_call){sp, fp, is_exit});
}

struct patched_step {
    void (*step)(const struct hook_call *);
    const struct hook_call *call;
};

static void take_step(void *argument)
{
    const struct patched_step *slow = argument;
    slow->step(slow->call);
}

void patched_aligned(void (*step)(const struct hook_call *), const struct hook_call *call)
{
    entrance.inside++;
    entrance.entered_by_hook++;
    cpu_guard_vector_registers();
    cpu_call_foreign(take_step, &(struct patched_step){step, call});
    entrance.inside--;
}

struct patcher_hooks hooks_for_patcher(void)
{
    return (struct patcher_hooks){
        trace_hook_enter,      trace_hook_enter,     trace_hook_exit,       trace_hook_bare_enter,
        trace_hook_bare_enter, trace_hook_bare_exit, hooks_for_trampolines, NULL};
}
