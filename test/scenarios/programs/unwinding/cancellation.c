// Threads are cancelled while they wait, two frames down.
//: path worker 20
//: path worker;outer 20
//: path worker;outer;block 20
//: path worker;clean_up 20
#include "../program.h"

#include <pthread.h>
#include <unistd.h>

static pthread_barrier_t blocked;

NOINLINE static void clean_up(void *argument)
{
    KEEP(argument);
}

NOINLINE static void block(void)
{
    pthread_barrier_wait(&blocked);
    pause();
}

NOINLINE static void outer(void)
{
    block();
}

static void *worker(void *argument)
{
    pthread_cleanup_push(clean_up, NULL);
    outer();
    pthread_cleanup_pop(0);
    return argument;
}

int main(void)
{
    pthread_barrier_init(&blocked, NULL, 2);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
        pthread_barrier_wait(&blocked);
        pthread_cancel(thread);
        pthread_join(thread, &result);
        CHECK(result == PTHREAD_CANCELED);
    }
    return 0;
}
