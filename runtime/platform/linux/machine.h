/* The parts of the Linux layer that differ between processors. */
#ifndef RUNTIME_PLATFORM_LINUX_MACHINE_H
#define RUNTIME_PLATFORM_LINUX_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/platform/os.h"

/* Returns a negated errno value on failure, and leaves errno alone. */
long machine_syscall(long number, long a, long b, long c, long d, long e, long f);

/* Starts a thread of this process with these flags of clone. `run` must not return. The page at
 * `stack_top` is the thread's too. Returns as a system call. */
long machine_start_thread(long flags, void *stack_top, void (*run)(void));

/* A processor that we know nothing of stays on its stack. */
void machine_call_on_stack(void *argument, void (*function)(void *), void *stack_top);

/* Valgrind aborts on a clone that it does not expect, so it has to be asked first. */
bool machine_is_valgrind(void);

uint64_t machine_thread_pointer(void);

#endif
