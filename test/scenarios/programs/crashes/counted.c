// Two threads make calls, and count them in shared memory, until the process is killed.
#include "../program.h"
#include "counters.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

static struct counter *counters;

NOINLINE static void step_0(void)
{
    counters[0].entered++;
}
NOINLINE static void step_1(void)
{
    counters[1].entered++;
}

static void repeat(struct counter *counter, void (*step)(void))
{
    while (counter->announced < MOST_COUNTED_CALLS) {
        counter->announced++;
        step();
    }
}

static void *worker(void *argument)
{
    repeat(&counters[1], step_1);
    return argument;
}

int main(void)
{
    counters = mmap(NULL, COUNTED_THREADS * sizeof *counters, PROT_READ | PROT_WRITE, MAP_SHARED,
                    open("counters", O_RDWR), 0);
    CHECK(counters != MAP_FAILED);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    repeat(&counters[0], step_0);
    return pthread_join(thread, NULL);
}
