/* What preload_jumps.c does, for a static program. That has no way to the C library's function but
 * another of its names, so _longjmp is left alone. In glibc and musl it also serves sigsetjmp. */
#include <setjmp.h>

#include "runtime/hooks/landing.h"
#include "runtime/interpose/linux/interposed.h"

INTERPOSED void longjmp(jmp_buf env, int val)
{
    landing_expect();
    _longjmp(env, val);
}

INTERPOSED void siglongjmp(sigjmp_buf env, int val)
{
    landing_expect();
    _longjmp(env, val);
}
