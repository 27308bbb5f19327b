#include "runtime/link/rebinding.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/format/attach_block.h"
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/hooks/lifecycle/linux/constructors.h"
#include "runtime/link/imports.h"
#include "runtime/link/loading.h"
#include "runtime/link/openmp.h"
#include "runtime/link/unwinders.h"
#include "runtime/platform/text.h"
#include "runtime/state/messages.h"
#include "runtime/state/modules.h"

#define SONAME "libtrace.so.1"

#ifdef __GLIBC__
bool rebinding_came_with_program(const Elf64_Dyn *dynamic)
{
    bool has_passed_it = false;
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        has_passed_it |= module->l_ld == dynamic;
        if (module->l_addr == _r_debug.r_ldbase)
            return has_passed_it;
    }
    return false;
}

/* A runtime that records must never be unloaded, so it marks itself as such. The linker's flag for
 * that would also keep every second copy, and with each one of the process's few namespaces. A
 * runtime that was loaded with the program stays anyway, so it is spared the allocations of
 * dlopen. */
__attribute__((constructor)) static void stay_loaded(void)
{
    Dl_info own;
    if (!constructors_are_of_second_copy && !rebinding_came_with_program(_DYNAMIC) &&
        dladdr(_DYNAMIC, &own))
        dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
}
#endif

#if HAS_NAMESPACES
#include <gnu/lib-names.h>

void enter_hook(void) __asm__("__cyg_profile_func_enter");
void exit_hook(void) __asm__("__cyg_profile_func_exit");
#if defined __x86_64__ && !defined GENERIC_PROCESSOR
void bare_enter_hook(void) __asm__("__fentry__");
void bare_exit_hook(void) __asm__("__return__");
#endif

static const struct {
    const char *name;
    void (*function)(void);
} hooks[] = {
    {"__cyg_profile_func_enter", enter_hook},
    {"__cyg_profile_func_exit", exit_hook},
#if defined __x86_64__ && !defined GENERIC_PROCESSOR
    {"__fentry__", bare_enter_hook},
    {"__return__", bare_exit_hook},
#endif
};

/* The handle of the runtime in the program's namespace, if this is a second copy. */
static void *first_copy;

struct link_map *rebinding_module_at(const void *address)
{
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
}

void *rebinding_look_up(void *handle, const char *name)
{
    void *address = dlsym(handle, name);
    if (!address)
        dlerror();
    return address;
}

/* If only a library depends on the runtime, the C library comes before the runtime in the search
 * order, and RTLD_NEXT finds nothing. */
void *rebinding_dlmopen(Lmid_t space, const char *file, int mode)
{
    void *next = rebinding_look_up(RTLD_NEXT, "dlmopen");
    next = next ? next : dlsym(RTLD_DEFAULT, "dlmopen");
    return ((void *(*)(Lmid_t, const char *, int))next)(space, file, mode);
}

static bool is_c_library(const struct link_map *module)
{
    const char *base = module ? module->l_name : "";
    for (const char *slash; (slash = strchr(base, '/'));)
        base = slash + 1;
    return strcmp(base, LIBC_SO) == 0;
}

/* A hook may be rebound if it is unbound, the runtime's, or the C library's. A program's own hooks
 * are left alone. */
static bool is_replaceable(const void *hook)
{
    const struct link_map *module = rebinding_module_at(hook);
    return !hook || module == rebinding_module_at(_DYNAMIC) || is_c_library(module);
}

static void *choose_target(const struct link_map *library, const char *name, void *bound)
{
    bool is_hook = false;
    void *own = NULL;
    for (size_t i = 0; i < COUNT_OF(hooks) && !is_hook; i++) {
        is_hook = strcmp(name, hooks[i].name) == 0;
        own = (void *)hooks[i].function;
    }
    if (!is_hook && !(first_copy && strncmp(name, "trace_", strlen("trace_")) == 0))
        return NULL;
    bool is_lazy = rebinding_module_at(bound) == library;
    if (!is_replaceable(is_lazy ? rebinding_look_up(RTLD_DEFAULT, name) : bound))
        return NULL;
    return first_copy ? rebinding_look_up(first_copy, name) : own;
}

/* Another library's definition is left to do its work. */
static void *choose_exit(const struct link_map *library, const char *name, void *bound)
{
#define OWN(function)                                                                              \
    {                                                                                              \
#function, (void *)(function)                                                              \
    }
    static const struct {
        const char *name;
        void *function;
    } exits[] = {OWN(_exit),  OWN(_Exit),   OWN(quick_exit), OWN(daemon), OWN(execve), OWN(execv),
                 OWN(execvp), OWN(execvpe), OWN(execl),      OWN(execle), OWN(execlp)};
    for (size_t i = 0; i < COUNT_OF(exits); i++) {
        if (strcmp(name, exits[i].name) != 0)
            continue;
        bool is_lazy = rebinding_module_at(bound) == library;
        if (is_c_library(
                rebinding_module_at(is_lazy ? rebinding_look_up(_r_debug.r_map, name) : bound)))
            return exits[i].function;
    }
    return NULL;
}

void rebinding_catch_exits(const struct link_map *module)
{
    if (lifecycle_is_injected() && module->l_ld != _DYNAMIC)
        imports_rebind_plt(module, choose_exit);
}

static void tell_of(const struct link_map *library, const char *what)
{
    uint64_t signals = os_block_signals();
    message_post(TO_TRACE, "calls in %s are missing: %s", library->l_name, what);
    os_restore_signals(signals);
}

static void announce_to_first_copy(const struct link_map *library)
{
    void *announce = dlsym(first_copy, "trace_module_changed");
    ((__typeof__(trace_module_changed) *)announce)(library->l_ld, MODULE_LOADED_WITHOUT_ANCHOR);
}

/* False if there was nothing to change. */
static bool rebind(const struct link_map *library)
{
    int changed = imports_rebind(library, choose_target);
    if (changed < 0)
        tell_of(library, "its hooks are bound to others, and cannot be changed");
    /* The library may have taken the addresses of another, whose dlclose went past the runtime. */
    if (changed > 0 && first_copy)
        announce_to_first_copy(library);
    else if (changed > 0)
        modules_forget_pages();
    return changed > 0;
}

/* The compiler's start files give every library one constructor, so only further ones can have been
 * missed. */
void rebinding_apply_late(const struct link_map *library)
{
    struct dl_phdr_info info;
    if (namespaces_describe(library, &info) && rebind(library) &&
        imports_dynamic_value(library, DT_INIT_ARRAYSZ) > sizeof(void *))
        tell_of(library, "those of its constructors, since dlmopen loaded it and it is not linked "
                         "with -ltrace");
}

static void find_first_copy(void)
{
    static bool has_looked;
    if (has_looked)
        return;
    has_looked = true;
    const struct link_map *own = rebinding_module_at(_DYNAMIC);
    const struct link_map *first = own;
    while (first && first->l_prev)
        first = first->l_prev;
    if (!own || first == _r_debug.r_map)
        return;
    first_copy = rebinding_dlmopen(LM_ID_BASE, SONAME, RTLD_NOW | RTLD_NOLOAD);
    first_copy = first_copy ? first_copy : rebinding_dlmopen(LM_ID_BASE, own->l_name, RTLD_NOW);
    constructors_are_of_second_copy = first_copy != NULL;
}

static void prepare(const void *loaded)
{
    const struct link_map *module = loaded;
    /* What is bound to a runtime that trace-ctl has put here would keep that from being released.
     */
    bool is_guest = lifecycle_is_injected();
    if (!is_guest && *module->l_name && module->l_ld != _DYNAMIC)
        rebind(module);
    if (!is_guest && !first_copy) {
        openmp_rebind(module);
        unwinders_rebind(module);
    }
    rebinding_catch_exits(module);
    if (!first_copy)
        loading_note(module);
}

/* The start files of every module call __gmon_start__, if it exists, after the module has been
 * relocated and before its constructors. That is the moment to rebind it. The name is meant for
 * gprof, and programs that use gprof define their own. */
EXPORTED void on_module_start(void) __asm__("__gmon_start__");
void on_module_start(void)
{
    int saved = errno;
    const struct link_map *module = rebinding_module_at(__builtin_return_address(0));
    if (module && module->l_ld == _DYNAMIC &&
        text_after(span_of_text(module->l_name), ATTACH_PATH_MARK).data)
        lifecycle_begin_withdrawn();
    if (!lifecycle_is_injected())
        find_first_copy();
    if (module && !lifecycle_is_withdrawn()) {
        lifecycle_work_unseen(prepare, module);
        unwinders_tell_debugger();
    }
    errno = saved;
}
#endif
