// A child of vfork calls exit, which uses up its parent's exit handlers.
//: ended abrupt
//: calls leaf 2000
#include "child.h"

#include <pthread.h>

NOINLINE static void leaf(void)
{
    WORK();
}

static void *work(void *argument)
{
    for (int i = 0; i < 1000; i++)
        leaf();
    return argument;
}

int main(void)
{
    pid_t child = vfork();
    if (child == 0)
        exit(0);
    await_success(child);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    work(NULL);
    return 0;
}
