// For each instruction of a small computation, one thread steps up to it and then waits in the
// handler of the trap. The command -1 lets all of them finish, and checks their results. The
// command -2 parks another thread, at the first instruction that is not the program's.
#include <semaphore.h>

#include "stepping.h"

enum { THREADS = 48 };

static sem_t parked, may_go_on;
static pthread_t threads[THREADS];
static int thread_count;
static _Thread_local int has_parked;

// It has no hooks of its own, since the tests leave it out.
static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (!ends_stepping(context))
        return;
    has_parked = 1;
    sem_post(&parked);
    sem_wait(&may_go_on);
}

static void *stepper(void *steps)
{
    steps_left = (long)steps;
    compute_in_steps();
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
