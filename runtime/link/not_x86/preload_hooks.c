/* The compilers' names for the hooks, as the shared library exports them to modules that were not
 * linked with -ltrace. */
#include "runtime/hooks/fast_paths.h"
#include "runtime/hooks/not_x86/forward.h"

static void enter_unannounced(void *function, void *call_site, uint64_t site, uint64_t sp,
                              uint64_t fp)
{
    learn_unannounced_module(site);
    trace_hook_enter_at(function, call_site, site, sp, fp);
}

FORWARD(EXPORTED, __cyg_profile_func_enter, enter_unannounced)
FORWARD(EXPORTED, __cyg_profile_func_exit, trace_hook_exit_at)
