// The process ends by DEATH. Every call up to the last one is in the trace, on both threads.
//: ended abrupt
//: path main 1
//: path main;work 300001
//: path main;die 1
//: path worker 1
//: path worker;work 77
//: path worker;wait_forever 1
#include "../program.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#ifndef DEATH
#define DEATH abort()
#endif

static pthread_barrier_t done;

static void work(void)
{
    WORK();
}
static void die(void)
{
    DEATH;
}

static void wait_forever(void)
{
    pthread_barrier_wait(&done);
    pause();
}

static void *worker(void *argument)
{
    for (int i = 0; i < 77; i++)
        work();
    wait_forever();
    return argument;
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&done, NULL, 2);
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    pthread_barrier_wait(&done);
    for (int i = 0; i < 300001; i++)
        work();
    die();
    return 0;
}
