/* The parts of the Linux layer that differ between processors. */
#ifndef RUNTIME_PLATFORM_LINUX_MACHINE_H
#define RUNTIME_PLATFORM_LINUX_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/platform/os.h"

/* MACHINE_CALLS_DIRECTLY says that system calls do not pass through the C library.
 * MACHINE_AUDIT_ARCHITECTURE is the number by which a seccomp filter knows the processor, or 0
 * where the runtime does not read filters. */
#if defined GENERIC_PROCESSOR
#define MACHINE_CALLS_DIRECTLY 0
#define MACHINE_AUDIT_ARCHITECTURE 0u
#elif defined __x86_64__
#define MACHINE_CALLS_DIRECTLY 1
#define MACHINE_AUDIT_ARCHITECTURE 0xc000003eu
#else
#define MACHINE_CALLS_DIRECTLY 1
#define MACHINE_AUDIT_ARCHITECTURE 0xc00000b7u
#endif

/* Returns a negated errno value on failure, and leaves errno alone. */
long machine_syscall(long number, long a, long b, long c, long d, long e, long f);

/* Starts a thread of this process with these flags of clone. `run` must not return. The page at
 * `stack_top` is the thread's too, and `id` is where the kernel keeps its id. Returns as a system
 * call. */
long machine_start_thread(long flags, void *stack_top, void (*run)(void), _Atomic int *id);

/* Calls a function on another stack. A generic processor calls it on the present one. */
void machine_call_on_stack(void *argument, void (*function)(void *), void *stack_top);

/* Valgrind aborts on a clone that it does not expect, so it has to be asked first. */
bool machine_is_valgrind(void);

uint64_t machine_thread_pointer(void);

#endif
