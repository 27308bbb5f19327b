// Threads run through the hook calls while the writer fuses them, and a last one starts in fused
// code.
//: environment TRACE_TINY_TIME=1ms
//: path main 1
//: path worker 6
//: path latecomer 600001
//: path latecomer;twice 600001
#include "tiny.h"

#include <pthread.h>

enum { THREADS = 6, LATE_CALLS = 600000 };

static void *worker(void *unused)
{
    make_rounds(WARMING_ROUNDS);
    return unused;
}

NOINLINE static void *latecomer(void *argument)
{
    return twice((long)argument) ? argument : NULL;
}

// Enough calls for some stride to end in them, which has them fused.
PLAIN static void *warm_up(void *unused)
{
    for (volatile int i = 0; i < LATE_CALLS; i++)
        KEEP(latecomer(unused));
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, worker, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    for (int i = 0; i < 2; i++) {
        CHECK(pthread_create(&threads[i], NULL, i ? latecomer : warm_up, NULL) == 0);
        CHECK(pthread_join(threads[i], NULL) == 0);
    }
    EXPECT_ROUNDS("worker", THREADS * WARMING_ROUNDS);
    return 0;
}
