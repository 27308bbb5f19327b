/* The anchor for processors other than x86. x86/anchor.S explains what an anchor is for. */
#include "runtime/hooks/not_x86/forward.h"

#define OWN __attribute__((weak, visibility("hidden")))

/* A static program may run IFUNC resolvers before it has thread-local storage, which the hooks
 * need. On POWER, the C library sets the storage up first. */
#if defined STATIC_RUNTIME && !defined __powerpc64__
ALWAYS_INLINE bool has_storage(void)
{
    uintptr_t pointer = (uintptr_t)__builtin_thread_pointer();
    /* This hides the value from the compiler, which may assume that it is never 0. */
    __asm__("" : "+r"(pointer));
    return pointer != 0;
}

#define ENTER(...) (has_storage() ? trace_hook_enter_at(__VA_ARGS__) : (void)trace_early_calls++)
#define EXIT(...) (has_storage() ? trace_hook_exit_at(__VA_ARGS__) : (void)0)
#else
#define ENTER trace_hook_enter_at
#define EXIT trace_hook_exit_at
#endif

FORWARD(OWN, __cyg_profile_func_enter, ENTER)
FORWARD(OWN, __cyg_profile_func_exit, EXIT)

static const char in_module = 1;

static void announce_module(void)
{
    trace_module_changed(&in_module, MODULE_LOADED);
}

static void announce_unloading(void)
{
    trace_module_changed(&in_module, MODULE_UNLOADING);
}

__attribute__((used, section(".init_array.00000"))) static void (*at_load)(void) = announce_module;
__attribute__((used,
               section(".fini_array.00000"))) static void (*at_unload)(void) = announce_unloading;
