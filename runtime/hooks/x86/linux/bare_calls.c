/* The C behind the hooks of bare_hooks.S, and the entry hooks for modules that have no anchor. */
#include "runtime/hooks/fast_paths.h"
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/x86/linux/shapes.h"
#include "runtime/hooks/x86/patched_calls.h"
#include "runtime/platform/x86/bare_call.h"

HOOK void hook_unannounced_enter(void *function, void *call_site)
{
    learn_unannounced_module((uintptr_t)__builtin_return_address(0));
    trace_hook_enter(function, call_site);
}

/* Bare hooks are not told the function's address, but any address inside the function names it. */
ALWAYS_INLINE struct hook_call bare_call(const uint64_t *sp, uint64_t fp, bool is_exit)
{
    return (struct hook_call){sp[0] - BARE_CALL_BYTES, sp[1], sp[0],
                              (uintptr_t)(sp + 1),     fp,    .is_exit = is_exit,
                              .is_bare = true};
}

static HOOK void record_bare_otherwise(const uint64_t *sp, uint64_t fp, bool is_exit)
{
    struct hook_call call = bare_call(sp, fp, is_exit);
    const uint8_t *next = (const uint8_t *)call.site;
    if (next[0] == (uint8_t)POP_R10 && next[1] == POP_R10 >> 8) {
        call.call_site = sp[2];
        call.sp += sizeof *sp;
    }
    if (pass_otherwise(&call))
        return;
    cpu_guard_vector_registers();
    slow_path_record(&call);
}

void hook_bare_enter(const uint64_t *sp, uint64_t fp)
{
    const struct hook_call call = bare_call(sp, fp, false);
    if (!pass_plainly(&call))
        record_bare_otherwise(sp, fp, false);
}

void hook_bare_exit(const uint64_t *sp, uint64_t fp)
{
    const struct hook_call call = bare_call(sp, fp, true);
    if (!pass_plainly(&call))
        record_bare_otherwise(sp, fp, true);
}

void hook_unannounced_bare_enter(const uint64_t *sp, uint64_t fp)
{
    if (UNLIKELY(!modules_know_page(*sp)) && !is_idle()) {
        cpu_guard_vector_registers();
        slow_path_learn_module(*sp);
    }
    hook_bare_enter(sp, fp);
}

HOOK void patched_slowly(void (*step)(const struct hook_call *), const struct hook_call *call)
{
    cpu_guard_vector_registers();
    step(call);
}

struct patcher_hooks hooks_for_patcher(void)
{
    return (struct patcher_hooks){trace_hook_enter,
                                  hook_unannounced_enter,
                                  trace_hook_exit,
                                  trace_hook_bare_enter,
                                  hook_unannounced_bare_stub,
                                  trace_hook_bare_exit,
                                  hooks_for_trampolines,
                                  shapes_redirect};
}
