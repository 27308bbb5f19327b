/* Interposes longjmp under all its names, to say that frames may be abandoned. hooks/landing.h
 * explains why. */
#include <dlfcn.h>
#include <setjmp.h>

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
 * may jump even before that. */
#define INTERPOSE_JUMP(function, name)                                                             \
    static void *_Atomic next_##function;                                                          \
                                                                                                   \
    __attribute__((constructor)) static void find_##function(void)                                 \
    {                                                                                              \
        next_##function = find_next(name);                                                         \
    }                                                                                              \
                                                                                                   \
    INTERPOSED void function(jmp_buf place, int value) __asm__(name);                              \
    void function(jmp_buf place, int value)                                                        \
    {                                                                                              \
        if (!next_##function)                                                                      \
            find_##function();                                                                     \
        landing_expect();                                                                          \
        ((__typeof__(function) *)(void *)next_##function)(place, value);                           \
    }

INTERPOSE_JUMP(jump, "longjmp")
INTERPOSE_JUMP(jump_without_mask, "_longjmp")
INTERPOSE_JUMP(jump_with_mask, "siglongjmp")
#ifdef __GLIBC__
INTERPOSE_JUMP(fortified_jump, "__longjmp_chk")
#endif
