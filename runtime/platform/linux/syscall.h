/* System calls made directly, so that they neither set errno nor reach an interposer. The result is
 * the kernel's: a negated errno value on failure. */
#ifndef RUNTIME_PLATFORM_LINUX_SYSCALL_H
#define RUNTIME_PLATFORM_LINUX_SYSCALL_H

#include <errno.h>
#include <sys/syscall.h>

#include "runtime/platform/linux/machine.h"

/* Fails with EPERM where a seccomp filter of the program would end the process. */
long seccomp_call(long number, long a, long b, long c, long d, long e, long f);

#define SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                              \
    seccomp_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYSCALL(...) SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* host_facts sets it. */
extern size_t linux_page_bytes;

/* Given the mask from before all signals were blocked, for os_admit_fatal_signals. */
void linux_note_program_signals(uint64_t mask);

/* Calls the C library from a thread of the program, and keeps errno and the vector registers. */
void linux_call_library(void (*function)(void *), void *argument);

/* With the name that the program was started by. */
void linux_note_program(const char *name);

/* From the contents of /proc/PID/stat. */
struct os_process linux_parse_process(uint64_t pid, struct span stat);

enum { KERNEL_SIGSET_BYTES = 8 };

/* As in <linux/futex.h>, which a toolchain for musl may lack. */
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129, FUTEX_CMP_REQUEUE_PRIVATE = 132 };

#endif
