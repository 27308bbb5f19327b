// Threads, heap memory and longjmp, for a sanitizer to watch. It must have nothing to report.
//: path main 1
//: path worker 6
//: path worker;fail 6
//: path worker;allocate 300000
#include "../program.h"

#include <pthread.h>
#include <setjmp.h>

NOINLINE static void fail(jmp_buf on_error)
{
    longjmp(on_error, 1);
}

NOINLINE static void allocate(void)
{
    char local[64];
    char *block = malloc(24);
    KEEP(local);
    KEEP(block);
    free(block);
}

static void *worker(void *argument)
{
    jmp_buf on_error;
    if (setjmp(on_error) == 0)
        fail(on_error);
    for (int i = 0; i < 50000; i++)
        allocate();
    return argument;
}

int main(void)
{
    for (int round = 0; round < 3; round++) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++)
            CHECK(pthread_create(&threads[i], NULL, worker, NULL) == 0);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
