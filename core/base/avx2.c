#include "core/base/avx2.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <stdatomic.h>

static bool ask_processor(void)
{
    enum { VECTOR_STATE = 6 };
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (!(c & bit_OSXSAVE))
        return false;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & VECTOR_STATE) == VECTOR_STATE && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
           (b & bit_AVX2);
}

/* The answer is cached, because CPUID takes tens of microseconds in a virtual machine. */
bool avx2_is_usable(void)
{
    static _Atomic enum { UNKNOWN, ABSENT, USABLE } answer;
    if (answer == UNKNOWN)
        answer = ask_processor() ? USABLE : ABSENT;
    return answer == USABLE;
}
#else
bool avx2_is_usable(void)
{
    return false;
}
#endif
