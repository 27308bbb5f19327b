// Sleeps and locks count as waiting, and computing does not. The bounds come from the program's own
// clocks and are wide, so they hold on a busy machine.
#include "../program.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;

NOINLINE static void nap(void)
{
    for (int i = 0; i < 20; i++)
        sleep_ns(5 * MS);
}
NOINLINE static void compute(void)
{
    burn_cpu_ns(100 * MS);
}

NOINLINE static void contend(void)
{
    pthread_barrier_wait(&locked);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

NOINLINE static void both(void)
{
    burn_cpu_ns(60 * MS);
    sleep_ns(60 * MS);
}

PLAIN static void *hold_lock(void *argument)
{
    pthread_mutex_lock(&mutex);
    pthread_barrier_wait(&locked);
    sleep_ns(100 * MS);
    pthread_mutex_unlock(&mutex);
    return argument;
}

PLAIN static void measure(const char *name, void (*function)(void))
{
    long long start_ns = now_ns(), start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    function();
    long long cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
    long long waiting_ns = now_ns() - start_ns - cpu_ns;
    long long least_ns = function == compute ? 0 : 30 * MS;
    EXPECT("range %s waiting_ns %lld %lld", name, least_ns, waiting_ns + 30 * MS);
}

int main(void)
{
    measure("nap", nap);
    measure("compute", compute);
    measure("both", both);

    pthread_t thread;
    pthread_barrier_init(&locked, NULL, 2);
    CHECK(pthread_create(&thread, NULL, hold_lock, NULL) == 0);
    measure("contend", contend);
    return pthread_join(thread, NULL);
}
