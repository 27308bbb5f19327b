// Alternates between work and a wait in `wait_in_sleep` or `wait_in_lock`.
// Prints the nanoseconds for which the thread did not run during those waits.
// usage: waits sleep|lock MILLISECONDS COUNT
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "clock.h"

enum { WORK_NS = 300000 };

static struct timespec length;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t wanted, held;

static void *hold_lock_on_demand(void *unused)
{
    while (sem_wait(&wanted) == 0) {
        pthread_mutex_lock(&lock);
        sem_post(&held);
        nanosleep(&length, NULL);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

__attribute__((noinline)) static void wait_in_sleep(void)
{
    nanosleep(&length, NULL);
}

__attribute__((noinline)) static void wait_in_lock(void)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
}

__attribute__((noinline)) static void work(void)
{
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + WORK_NS;
    while (clock_ns(CLOCK_MONOTONIC) < end_ns)
        continue;
}

// The wait in here belongs to another function, and must not leak into the measured one.
__attribute__((noinline)) static void have_lock_taken(void)
{
    sem_post(&wanted);
    sem_wait(&held);
}

static int64_t waiting_ns(void (*wait)(void))
{
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), wall_ns = clock_ns(CLOCK_MONOTONIC);
    wait();
    wall_ns = clock_ns(CLOCK_MONOTONIC) - wall_ns;
    return wall_ns - (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

int main(int argc, char **argv)
{
    bool locking = argc == 4 && strcmp(argv[1], "lock") == 0;
    if (argc != 4 || (!locking && strcmp(argv[1], "sleep") != 0)) {
        fputs("usage: waits sleep|lock MILLISECONDS COUNT\n", stderr);
        return 2;
    }
    long ms = count_argument(argv[2]);
    length = (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};

    sem_init(&wanted, 0, 0);
    sem_init(&held, 0, 0);
    pthread_t holder;
    if (locking && pthread_create(&holder, NULL, hold_lock_on_demand, NULL) != 0) {
        fputs("cannot start a thread\n", stderr);
        return 1;
    }

    int64_t total_ns = 0;
    for (int left = count_argument(argv[3]); left > 0; left--) {
        work();
        if (locking)
            have_lock_taken();
        total_ns += waiting_ns(locking ? wait_in_lock : wait_in_sleep);
    }
    printf("%" PRId64 "\n", total_ns);
    return 0;
}
