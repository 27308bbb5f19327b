// For each instruction of a small computation, one thread steps up to it and then waits in the
// handler of the trap. The command -1 lets all of them finish, and checks their results. The
// command -2 parks another thread, at the first instruction that is not the program's.
#include <semaphore.h>
#include <signal.h>
#include <ucontext.h>

#include "serving.h"

enum { THREADS = 48, TRAP_FLAG = 0x100 };

extern const char program_start[] __asm__("__executable_start"), program_end[] __asm__("etext");

static sem_t parked, may_go_on;
static pthread_t threads[THREADS];
static int thread_count;
static _Thread_local long steps_left;
static _Thread_local int has_parked;

WHOLE long inner(long value)
{
    return value & 1 ? value * 3 : value / 2;
}

WHOLE long outer(long value)
{
    long first = inner(value);
    return inner(first + 1) + inner(first) * value;
}

// It has no hooks of its own, since the tests leave it out.
static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (--steps_left && registers[REG_RIP] >= (greg_t)program_start &&
        registers[REG_RIP] < (greg_t)program_end)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    has_parked = 1;
    sem_post(&parked);
    sem_wait(&may_go_on);
}

static void *stepper(void *steps)
{
    steps_left = (long)steps;
    __asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "i"(TRAP_FLAG) : "memory", "cc");
    CHECK(outer(7) == 452);
    while (!has_parked)
        WORK();
    return NULL;
}

static void park(long steps)
{
    threads[thread_count++] = start_thread(stepper, (void *)steps);
    sem_wait(&parked);
}

WHOLE void obey(long command)
{
    if (command == -2) {
        park(-1);
        return;
    }
    for (int i = 0; i < thread_count; i++)
        sem_post(&may_go_on);
    while (thread_count)
        pthread_join(threads[--thread_count], NULL);
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, NULL);
    for (long steps = 1; steps <= THREADS; steps++)
        park(steps);
    serve(obey);
    return 0;
}
