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

/* The system's page size, once host_facts has run. */
extern size_t linux_page_bytes;

/* Notes which signals the program itself blocks, for os_admit_fatal_signals. `mask` is the
 * thread's from before the runtime blocked all of them. */
void linux_note_program_signals(uint64_t mask);

/* Calls the C library from a thread of the program, and keeps errno and the vector registers. */
void linux_call_library(void (*function)(void *), void *argument);

/* Finds the program's path. `name` is the one that it was started by, for where there is no
 * /proc. */
void linux_note_program(const char *name);
/* Where that file has been copied to for a process that has no /proc, or NULL. */
extern const char *linux_program_copy;

/* These are of this process for a pid of 0. The first replaces `out` with a file of /proc/PID. */
void linux_read_of_process(uint64_t pid, const char *name, size_t limit_bytes, struct buffer *out);
struct os_process linux_describe_process(uint64_t pid);

/* Describes a process from the contents of its /proc/PID/stat. */
struct os_process linux_parse_process(uint64_t pid, struct span stat);

enum { KERNEL_SIGSET_BYTES = 8 };

/* As in <linux/futex.h>, which a toolchain for musl may lack. */
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129, FUTEX_CMP_REQUEUE_PRIVATE = 132 };

#endif
