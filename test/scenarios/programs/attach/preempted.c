// For each instruction of a small computation, one fiber steps up to it. There a signal handler
// switches away from the fiber. The command -1 lets all of them finish, and checks their results.
// The commands -2 and -3 park another fiber, at the first instruction that is not the program's.
// Every second fiber has its stack on the thread's, as has that of -3.
#include "stepping.h"

enum { FIBERS = 48, STACK_BYTES = 64 << 10 };

static ucontext_t own, fibers[FIBERS];
static int fiber_count;
static char *stacks;
static volatile int is_resumed;

// It has no hooks of its own, since the tests leave it out.
static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (!ends_stepping(context))
        return;
    swapcontext(&fibers[fiber_count++], &own);
}

static void stepper(void)
{
    compute_in_steps();
    while (!is_resumed)
        WORK();
}

static void park(long steps, void *stack)
{
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    fiber.uc_link = &own;
    makecontext(&fiber, stepper, 0);
    steps_left = steps;
    is_resumed = 0;
    swapcontext(&own, &fiber);
}

WHOLE void obey(long command)
{
    if (command < -1) {
        park(-1, command == -2 ? malloc(STACK_BYTES) : stacks);
        return;
    }
    is_resumed = 1;
    while (fiber_count)
        swapcontext(&own, &fibers[--fiber_count]);
}

int main(void)
{
    char own_stacks[FIBERS / 2][STACK_BYTES];
    stacks = own_stacks[0];
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, NULL);
    for (long steps = 1; steps <= FIBERS; steps++)
        park(steps, steps % 2 ? malloc(STACK_BYTES) : own_stacks[steps / 2 - 1]);
    serve(obey);
    return 0;
}
