// pthread_exit abandons frames. Cleanup handlers and key destructors do not run below them.
//: path worker 20
//: path worker;outer 20
//: path worker;outer;leave 20
//: path worker;clean_up 20
//: path destroy_key 20
#include "../program.h"

#include <pthread.h>

static pthread_key_t key;

NOINLINE static void clean_up(void *argument)
{
    KEEP(argument);
}
NOINLINE static void destroy_key(void *value)
{
    KEEP(value);
}
NOINLINE static void leave(void)
{
    pthread_exit(NULL);
}
NOINLINE static void outer(void)
{
    leave();
}

static void *worker(void *argument)
{
    pthread_setspecific(key, &key);
    pthread_cleanup_push(clean_up, NULL);
    outer();
    pthread_cleanup_pop(0);
    return argument;
}

int main(void)
{
    pthread_key_create(&key, destroy_key);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
        pthread_join(thread, NULL);
    }
    return 0;
}
