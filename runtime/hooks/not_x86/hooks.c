/* The hooks of -finstrument-functions, in plain C. */
#include "runtime/hooks/hooks.h"

#include "runtime/hooks/fast_paths.h"

#define CALL(exits)                                                                                \
    {                                                                                              \
        (uintptr_t) function, (uintptr_t)call_site, site, sp, fp, .is_exit = (exits)               \
    }

/* This takes the call in registers, so that the hooks themselves need no stack frame. */
static HOOK void record_otherwise(void *function, void *call_site, uint64_t site, uint64_t sp,
                                  uint64_t fp, bool is_exit)
{
    const struct hook_call call = CALL(is_exit);
    if (!pass_otherwise(&call))
        slow_path_record(&call);
}

HOOK void trace_hook_enter_at(void *function, void *call_site, uint64_t site, uint64_t sp,
                              uint64_t fp)
{
    if (!pass_plainly(&(struct hook_call)CALL(false)))
        record_otherwise(function, call_site, site, sp, fp, false);
}

HOOK void trace_hook_exit_at(void *function, void *call_site, uint64_t site, uint64_t sp,
                             uint64_t fp)
{
    if (!pass_plainly(&(struct hook_call)CALL(true)))
        record_otherwise(function, call_site, site, sp, fp, true);
}

struct patcher_hooks hooks_for_patcher(void)
{
    return (struct patcher_hooks){0};
}
