// Asynchronous cancellation ends threads inside a hook. Each may have begun one call more.
//: path worker 20
//: path main 1
//: path main;after 20
#include "../program.h"

#include <pthread.h>

static volatile long spins;

NOINLINE static void spin(void)
{
    spins++;
}
NOINLINE static void after(void)
{
    WORK();
}

static void *worker(void *argument)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        spin();
    return argument;
}

int main(void)
{
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        long before = spins;
        CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
        while (spins == before)
            sleep_ns(MS / 10);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
        after();
    }
    EXPECT("range spin calls %ld %ld", spins, spins + 20);
    return 0;
}
