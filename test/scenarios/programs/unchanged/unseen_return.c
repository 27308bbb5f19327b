// A library calls functions that end with a jump to the C library, and goes on working after they
// have returned. No hook sees those returns.
//: plugins 1
//: libraries -L. -lplugin1 -Wl,-rpath,'$ORIGIN' -pthread
#include "../program.h"

#include <pthread.h>
#include <unistd.h>

void then_spin(int (*callback)(void));
void then_call(int (*callback)(void));

#if PLUGIN
void then_spin(int (*callback)(void))
{
    callback();
    for (volatile int i = 0; i < 5000000; i++)
        continue;
}

void then_call(int (*callback)(void))
{
    callback();
    sleep_ns(MS);
    WORK();
}
#else
NOINLINE static int brief(void)
{
    return getppid();
}

NOINLINE static int nap(void)
{
    return usleep(20000);
}

NOINLINE static void *last_on_thread(void *bytes)
{
    return calloc((size_t)bytes, 1);
}

int main(void)
{
    then_spin(brief);
    then_call(nap);
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, last_on_thread, (void *)1) && !pthread_join(thread, NULL));
    CHECK(usleep(5000) == 0);
    return 0;
}
#endif
