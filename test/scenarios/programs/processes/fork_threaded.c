// fork while other threads are inside the hooks. No child repeats their calls.
//: traces 21
//: path main 1
//: path main;spawn 20
//: path main;spawn;in_child 2000
//: path worker 2
#include "child.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_bool done;
static atomic_long spins;

NOINLINE static void spin(void)
{
    spins++;
}
NOINLINE static void in_child(void)
{
    WORK();
}

static void *worker(void *argument)
{
    do
        spin();
    while (!done);
    return argument;
}

NOINLINE static void spawn(void)
{
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < 100; i++)
            in_child();
        exit(0);
    }
    await_success(child);
}

int main(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, worker, NULL) == 0);
    for (int i = 0; i < 20; i++)
        spawn();
    done = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    EXPECT("path worker;spin %ld", (long)spins);
    return 0;
}
