/* Spare stacks on Linux. This blocks signals with a system call of its own, because
 * os_block_signals needs more stack than the caller may have left. */
#include "runtime/platform/spare_stack.h"

#include <signal.h>

#include "runtime/platform/linux/syscall.h"

enum { STACK_BYTES = 32 << 10, KEPT_STACKS = 16 };

static char *_Atomic idle_stacks[KEPT_STACKS];

struct errand {
    void (*function)(void *);
    void *argument;
    uint64_t signals;
};

static void run_errand(void *argument)
{
    struct errand *errand = argument;
    linux_note_program_signals(errand->signals);
    errand->function(errand->argument);
    errand->signals = os_admit_faults(errand->signals);
}

static char *take_stack(void)
{
    for (size_t i = 0; i < KEPT_STACKS; i++) {
        char *stack = idle_stacks[i] ? atomic_exchange(&idle_stacks[i], NULL) : NULL;
        if (stack)
            return stack;
    }
    return os_map(STACK_BYTES);
}

static void give_back(char *stack)
{
    for (size_t i = 0; i < KEPT_STACKS; i++)
        if (atomic_compare_exchange_strong(&idle_stacks[i], &(char *){NULL}, stack))
            return;
    os_unmap(stack, STACK_BYTES);
}

void spare_stack_call(void (*function)(void *), void *argument)
{
    static const uint64_t all = ~((uint64_t)1 << (SIGBUS - 1)); /* see bus_error.h */
    struct errand errand = {function, argument, 0};
    /* Valgrind takes a move to a stack nearby for a frame that grows. */
    bool may_switch = !machine_is_valgrind();
    SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &errand.signals, KERNEL_SIGSET_BYTES);
    char *stack = may_switch ? take_stack() : NULL;
    if (stack) {
        machine_call_on_stack(&errand, run_errand, stack + STACK_BYTES);
        give_back(stack);
    } else {
        run_errand(&errand);
    }
    SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &errand.signals, 0, KERNEL_SIGSET_BYTES);
}
