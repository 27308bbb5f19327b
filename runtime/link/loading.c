#include "runtime/link/loading.h"

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/hooks/lifecycle/linux/constructors.h"
#include "runtime/link/later_libraries.h"
#include "runtime/link/rebinding.h"
#include "runtime/link/unwinders.h"
#include "runtime/state/settings.h"

#if HAS_NAMESPACES
/* The program's own libraries are all relocated before the first of them starts, so they are
 * hooked together. */
void loading_note(const struct link_map *module)
{
    static bool has_looked;
    bool is_first = !has_looked && rebinding_came_with_program(_DYNAMIC);
    if (has_looked && (!settings_hook_modules() || rebinding_came_with_program(module->l_ld)))
        return;
    has_looked = true;
    if (!lifecycle_hook_modules(is_first ? NULL : module->l_ld))
        return;
    unwinders_describe_trampolines();
    for (module = is_first ? _r_debug.r_map : module; module;
         module = is_first ? module->l_next : NULL)
        unwinders_rebind(module);
}

/* A program that was built for gprof has its own __gmon_start__. */
__attribute__((constructor)) static void note_runtime(void)
{
    if (!rebinding_came_with_program(_DYNAMIC) || constructors_are_of_second_copy)
        return;
    loading_note(_r_debug.r_map);
    later_libraries_watch();
    unwinders_tell_debugger();
}
#endif
