// Two threads on one processor pass a byte to and fro, so each waits very often for a few
// microseconds. Prints the CPU time of both.
#include "../program.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 20000 };

static int there[2], back[2];
static long long cpu_ns;

NOINLINE static void receive(int pipe)
{
    if (read(pipe, &(char){0}, 1) != 1)
        abort();
}

NOINLINE static void send(int pipe)
{
    if (write(pipe, "", 1) != 1)
        abort();
}

static void add_cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    cpu_ns += now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *answer(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        receive(there[0]);
        send(back[1]);
    }
    add_cpu_time();
    return unused;
}

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pthread_t other;
    if (sched_setaffinity(0, sizeof one, &one) || pipe(there) || pipe(back) ||
        pthread_create(&other, NULL, answer, NULL))
        abort();
    for (int i = 0; i < ROUNDS; i++) {
        send(there[1]);
        receive(back[0]);
    }
    pthread_join(other, NULL);
    add_cpu_time();
    printf("%lld\n", cpu_ns);
}
