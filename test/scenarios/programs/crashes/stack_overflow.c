// Recursion without end. The fault may strike in a hook, so the last call may or may not have
// begun.
//: status -11
//: ended abrupt
//: calls worker 1
#include "../program.h"

#include <pthread.h>
#include <signal.h>

static volatile long depth;

// It is reset on entry, so the fault strikes again when it returns.
PLAIN static void on_fault(int number)
{
    CHECK(number == SIGSEGV);
    EXPECT("range descend calls %ld %ld", depth, depth + 1);
}

NOINLINE static void descend(void)
{
    char frame[100];
    if (++depth > 0)
        descend();
    KEEP(frame);
}

static void *worker(void *argument)
{
    sigaltstack(&(stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16}, NULL);
    descend();
    return argument;
}

int main(void)
{
    struct sigaction action = {.sa_handler = on_fault,
                               .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    sigaction(SIGSEGV, &action, NULL);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    CHECK(pthread_create(&thread, &attributes, worker, NULL) == 0);
    return pthread_join(thread, NULL);
}
