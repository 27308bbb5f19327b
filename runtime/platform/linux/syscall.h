/* System calls made directly, so that they neither set errno nor reach an interposer. The result is
 * the kernel's: a negated errno value on failure. */
#ifndef RUNTIME_PLATFORM_LINUX_SYSCALL_H
#define RUNTIME_PLATFORM_LINUX_SYSCALL_H

#include <errno.h>
#include <sys/syscall.h>

static inline long raw_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                              \
    raw_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYSCALL(...) SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

enum { KERNEL_SIGSET_BYTES = 8 };

#endif
