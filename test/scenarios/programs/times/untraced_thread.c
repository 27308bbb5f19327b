// A thread called "third-party" uses 200 ms of CPU time and never runs instrumented code.
#include "../program.h"

#include <pthread.h>
#include <unistd.h>

static pthread_barrier_t done;

PLAIN static void *third_party(void *argument)
{
    pthread_setname_np(pthread_self(), "third-party");
    burn_cpu_ns(200 * MS);
    pthread_barrier_wait(&done);
    pause();
    return argument;
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&done, NULL, 2);
    CHECK(pthread_create(&thread, NULL, third_party, NULL) == 0);
    pthread_barrier_wait(&done);
    return 0;
}
