// A hook is no cancellation point: not a thread's first, nor one that finds its buffer full.
//: calls step 3000000
#include "../program.h"

#include <pthread.h>

static long steps;

NOINLINE static void step(void)
{
    steps++;
}

PLAIN static void *worker(void *argument)
{
    pthread_cancel(pthread_self());
    for (int i = 0; i < 3000000; i++)
        step();
    pthread_testcancel();
    return argument;
}

int main(void)
{
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    pthread_join(thread, &result);
    printf("%ld steps, cancelled: %d\n", steps, result == PTHREAD_CANCELED);
    return 0;
}
