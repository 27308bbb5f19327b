// One thread has long been blocked when the process is killed.
//: status -9
//: ended abrupt
//: range block waiting_ns 300000000 900000000000
//: range block blocked_ns 300000000 900000000000
#include "../program.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

NOINLINE static void *block(void *argument)
{
    pause();
    return argument;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, block, NULL) == 0);
    sleep_ns(1500 * MS);
    return raise(SIGKILL);
}
