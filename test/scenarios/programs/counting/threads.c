// Threads run through the hook calls while the writer fuses them.
//: environment TRACE_TINY_TIME=1ms
//: path main 1
//: path worker 6
#include "tiny.h"

#include <pthread.h>

enum { THREADS = 6 };

static void *worker(void *unused)
{
    make_rounds(WARMING_ROUNDS);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, worker, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    EXPECT_ROUNDS("worker", THREADS * WARMING_ROUNDS);
    return 0;
}
