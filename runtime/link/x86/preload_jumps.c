/* Interposes longjmp under all its names, and the jumps of ucontext.h, to say that frames may be
 * abandoned. hooks/landing.h explains why. */
#include <dlfcn.h>
#include <setjmp.h>
#include <ucontext.h>

#include "runtime/hooks/landing.h"
#include "runtime/interpose/linux/interposed.h"

/* If only a library depends on the runtime, the C library may come first in the search order. */
static void *find_next(const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    if (next)
        return next;
    dlerror();
    return dlsym(RTLD_DEFAULT, name);
}

/* A signal handler may not call dlsym, so each is looked up ahead. Another library's constructor
 * may jump even before that. The C library's function is reached by a tail call, so a context that
 * it saves is the program's. */
#define INTERPOSE(function, name, parameters, ...)                                                 \
    static void *_Atomic next_##function;                                                          \
                                                                                                   \
    __attribute__((constructor)) static void find_##function(void)                                 \
    {                                                                                              \
        next_##function = find_next(name);                                                         \
    }                                                                                              \
                                                                                                   \
    INTERPOSED int function parameters __asm__(name);                                              \
    int function parameters                                                                        \
    {                                                                                              \
        if (!next_##function)                                                                      \
            find_##function();                                                                     \
        landing_expect();                                                                          \
        return ((__typeof__(function) *)(void *)next_##function)(__VA_ARGS__);                     \
    }

/* None of these returns, so the type of their result does not matter. */
#define INTERPOSE_JUMP(function, name)                                                             \
    INTERPOSE(function, name, (jmp_buf place, int value), place, value)

INTERPOSE_JUMP(jump, "longjmp")
INTERPOSE_JUMP(jump_without_mask, "_longjmp")
INTERPOSE_JUMP(jump_with_mask, "siglongjmp")
#ifdef __GLIBC__
INTERPOSE_JUMP(fortified_jump, "__longjmp_chk")
INTERPOSE(set_context, "setcontext", (const ucontext_t *to), to)
INTERPOSE(swap_context, "swapcontext", (ucontext_t * from, const ucontext_t *to), from, to)
#endif
