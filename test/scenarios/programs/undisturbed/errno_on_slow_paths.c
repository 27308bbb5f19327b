// errno survives a thread's first hook, a growing stack, a repair and the first hook after fork.
//: calls descend 20001
//: calls leaf 3
#include "../processes/child.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>

#define ERRNO (*(volatile int *)&errno)

static jmp_buf back;

NOINLINE static void leaf(void)
{
    CHECK(ERRNO == EDOM);
}

NOINLINE static void descend(int levels)
{
    CHECK(ERRNO == EDOM);
    if (levels == 0)
        longjmp(back, 1);
    if (levels > 0)
        descend(levels - 1);
    WORK();
}

PLAIN static void *call_leaf(void *argument)
{
    ERRNO = EDOM;
    leaf();
    CHECK(ERRNO == EDOM);
    return argument;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, call_leaf, NULL) == 0);
    pthread_join(thread, NULL);

    ERRNO = EDOM;
    if (setjmp(back) == 0)
        descend(20000);
    call_leaf(NULL);

    pid_t child = fork();
    if (child == 0)
        call_leaf(NULL);
    else
        await_success(child);
    return 0;
}
