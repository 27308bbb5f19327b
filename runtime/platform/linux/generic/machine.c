/* System calls and threads on other processors, through the C library. Signal frames go unseen. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/unwind_rules.h"

_Static_assert(_NSIG - 1 == 8 * KERNEL_SIGSET_BYTES, "trace needs a kernel with 64 signals");

/* More than any ABI puts between a thread's pointer and the C library's record of the thread. */
enum { THREAD_POINTER_SLACK_BYTES = 64 << 10 };

long machine_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    int saved = errno;
    long result = syscall(number, a, b, c, d, e, f);
    result = result == -1 ? -errno : result;
    errno = saved;
    return result;
}

static int run_thread(void *run)
{
    ((void (*)(void))run)();
    return 0;
}

/* The C library's wrappers store errno, so the thread needs storage. It gets zeroes on both
 * sides of its thread pointer, reaching as far as errno. */
long machine_start_thread(long flags, void *stack_top, void (*run)(void), _Atomic int *id)
{
    uintptr_t record = machine_thread_pointer(), variable = (uintptr_t)&errno;
    size_t reach = record > variable ? record - variable : variable - record;
    reach = (reach / THREAD_POINTER_SLACK_BYTES + 2) * THREAD_POINTER_SLACK_BYTES;
    char *storage = os_map(2 * reach);
    if (!storage)
        return -ENOMEM;
    int saved = errno;
    long result = clone(run_thread, stack_top, (int)flags, (void *)run, id, storage + reach, id);
    result = result == -1 ? -errno : result;
    errno = saved;
    if (result < 0)
        os_unmap(storage, 2 * reach);
    return result;
}

void machine_call_on_stack(void *argument, void (*function)(void *), void *stack_top)
{
    (void)stack_top;
    function(argument);
}

bool machine_is_valgrind(void)
{
    return false;
}

uint64_t machine_thread_pointer(void)
{
    return (uint64_t)pthread_self();
}

const char *os_objection_to_ticks(void)
{
    return NULL;
}

const unsigned unwind_signal_return_step = 0;

bool unwind_is_signal_return(uint64_t pc)
{
    (void)pc;
    return false;
}

enum unwind_result unwind_over_signal(struct machine_frame *frame)
{
    (void)frame;
    return UNWIND_NO_RULE;
}
