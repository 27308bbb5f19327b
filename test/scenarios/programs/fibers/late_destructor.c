// A thread's last call is on a fiber, from a destructor that runs after the runtime's own. Another
// thread then gets its record, and runs fibers while a third stands on one.
//: path main 1
//: path main;start 3
//: path leaving 1
//: path staying 1
//: path succeeding 1
//: path hop 4
#include "fiber.h"

#include <pthread.h>
#include <semaphore.h>
#include <trace/trace.h>
#include <unistd.h>

static pthread_key_t key;
static sem_t is_ready, may_leave, may_end;
static char leaver[64];
static __thread ucontext_t home;

NOINLINE static void hop(void)
{
    WORK();
}

PLAIN static void run_fiber(void *unused)
{
    (void)unused;
    ucontext_t fiber;
    fiber_init(&fiber, hop, malloc(STACK_BYTES), STACK_BYTES, &home);
    swapcontext(&home, &fiber);
}

// A destructor that sets its key again is called once more, after all others.
PLAIN static void leave_late(void *value)
{
    if (value == &key) {
        pthread_setspecific(key, leaver);
        return;
    }
    run_fiber(value);
    sem_post(&is_ready);
    sem_wait(&may_leave);
}

static void *leaving(void *unused)
{
    snprintf(leaver, sizeof leaver, "/proc/self/task/%d", (int)gettid());
    pthread_setspecific(key, &key);
    return unused;
}

static void *staying(void *unused)
{
    run_fiber(unused);
    sem_post(&is_ready);
    sem_wait(&may_end);
    return unused;
}

static void *succeeding(void *unused)
{
    run_fiber(unused);
    run_fiber(unused);
    return unused;
}

NOINLINE static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, NULL) == 0);
    return thread;
}

int main(void)
{
    sem_init(&is_ready, 0, 0);
    sem_init(&may_leave, 0, 0);
    sem_init(&may_end, 0, 0);
    CHECK(pthread_key_create(&key, leave_late) == 0);
    pthread_t first = start(leaving);
    sem_wait(&is_ready);
    pthread_t second = start(staying);
    sem_wait(&is_ready);
    sem_post(&may_leave);
    pthread_join(first, NULL);
    while (access(leaver, F_OK) == 0)
        sleep_ns(MS);
    trace_start(); // makes the writer free the record
    pthread_join(start(succeeding), NULL);
    sem_post(&may_end);
    pthread_join(second, NULL);
    return 0;
}
