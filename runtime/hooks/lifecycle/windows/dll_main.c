/* Where the runtime starts and ends on Windows. Every instrumented module imports this DLL, so the
 * loader starts it before them, and ends it after them. */
#include "runtime/hooks/hooks.h"
#include "runtime/hooks/landing.h"
#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/platform/windows/loader.h"
#include "runtime/record/this_thread.h"
#include "runtime/threads/earlier_threads.h"

BOOL WINAPI dll_main(HINSTANCE self, DWORD reason, void *reserved);

static void on_module_change(const void *base, bool is_loaded)
{
    trace_module_changed(base, is_loaded ? MODULE_LOADED : MODULE_UNLOADING);
    if (is_loaded)
        return;
    hooks_forget_sites();
    lifecycle_close_module(base);
}

BOOL WINAPI dll_main(HINSTANCE self, DWORD reason, void *reserved)
{
    (void)reserved;
    if (reason == DLL_PROCESS_ATTACH) {
        loader_begin(self);
        lifecycle_begin();
        lifecycle_note_module(self);
        loader_watch(on_module_change, landing_expect);
    } else if (reason == DLL_THREAD_ATTACH) {
        /* Other DLLs hear of the writer's thread too, which is no part of the program's work. */
        if (loader_note_thread())
            this_thread.variant = VARIANT_OFF;
        else
            earlier_threads_exclude_caller();
    } else if (reason == DLL_THREAD_DETACH) {
        loader_end_thread();
    } else {
        lifecycle_finish();
    }
    return TRUE;
}
