/* Where the runtime starts and ends on Windows. Every instrumented module imports this DLL, so the
 * loader starts it before them, and ends it after them. trace-ctl may load it at any time. */
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/landing.h"
#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/hooks/lifecycle/windows/children.h"
#include "runtime/hooks/lifecycle/windows/entrance.h"
#include "runtime/platform/windows/loader.h"
#include "runtime/record/this_thread.h"
#include "runtime/state/settings.h"
#include "runtime/threads/earlier_threads.h"

BOOL WINAPI dll_main(HINSTANCE self, DWORD reason, void *reserved);

static void hook_module(const void *base)
{
    lifecycle_hook_modules(base);
}

static void note_module_change(const void *base, bool is_loaded, bool imports_runtime)
{
    if (imports_runtime)
        trace_module_changed(base, is_loaded ? MODULE_LOADED : MODULE_UNLOADING);
    if (is_loaded && settings_hook_modules())
        lifecycle_work_unseen(hook_module, base);
    if (is_loaded)
        return;
    hooks_forget_sites();
    lifecycle_close_module(base);
}

static void on_module_change(const void *base, bool is_loaded, bool imports_runtime)
{
    if (entrance_enter())
        note_module_change(base, is_loaded, imports_runtime);
    entrance_leave();
}

static void on_unwinding(void)
{
    if (entrance_enter())
        landing_expect();
    entrance_leave();
}

static void begin(HINSTANCE self)
{
    KEEP_LAST_ERROR;
    const struct parcel *parcel = injection_receive();
    loader_begin(self);
    if (parcel && !parcel->is_for_start) {
        lifecycle_begin_withdrawn();
    } else {
        if (parcel)
            children_inherit(parcel);
        lifecycle_begin();
        if (parcel)
            children_follow(parcel);
        lifecycle_note_module(self);
        lifecycle_work_unseen(hook_module, NULL);
    }
    loader_watch(on_module_change, on_unwinding);
}

static void note_event(DWORD reason)
{
    if (reason == DLL_THREAD_ATTACH) {
        /* Other DLLs hear of the runtime's threads too, which is no part of the program's work. */
        if (loader_note_thread())
            this_thread.variant = VARIANT_OFF;
        else
            earlier_threads_exclude_caller();
    } else if (reason == DLL_THREAD_DETACH) {
        loader_end_thread();
    } else {
        lifecycle_finish();
    }
}

BOOL WINAPI dll_main(HINSTANCE self, DWORD reason, void *reserved)
{
    (void)reserved;
    if (reason == DLL_PROCESS_ATTACH) {
        begin(self);
        return TRUE;
    }
    if (entrance_enter())
        note_event(reason);
    entrance_leave();
    return TRUE;
}
