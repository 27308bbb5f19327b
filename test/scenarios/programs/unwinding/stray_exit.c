// Exit hooks with no entry: ten inside other frames, and one on a thread that has none.
//: path main 1
//: path main;holder 10
//: path main;holder;leaf 20
//: path leaf 1
//: calls never_entered 0
#include "../program.h"

#include <pthread.h>

void __cyg_profile_func_exit(void *function, void *call_site);

NOINLINE static void never_entered(void)
{
    abort();
}
NOINLINE static void leaf(void)
{
    WORK();
}

PLAIN static void stray(void)
{
    __cyg_profile_func_exit((void *)never_entered, __builtin_return_address(0));
    WORK();
}

NOINLINE static void holder(void)
{
    leaf();
    stray();
    leaf();
}

PLAIN static void *worker(void *argument)
{
    stray();
    leaf();
    return argument;
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        holder();
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    return pthread_join(thread, NULL);
}
