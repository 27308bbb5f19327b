// 11,000 threads wait at once, with few descriptors allowed, while one works.
// It leaves its resident KiB in the file `memory`.
//: path main 1
//: path main;work 1000000
//: path connection 11000
//: path connection;await_request 11000
#include "../program.h"

#include <pthread.h>
#include <sys/resource.h>

enum { THREADS = 11000 };
static pthread_barrier_t started, released;

static void work(void)
{
    WORK();
}

static void await_request(void)
{
    pthread_barrier_wait(&started);
    pthread_barrier_wait(&released);
}

static void *connection(void *argument)
{
    await_request();
    return argument;
}

int main(void)
{
    static pthread_t threads[THREADS];
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 16);
    pthread_barrier_init(&started, NULL, THREADS + 1);
    pthread_barrier_init(&released, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], &attributes, connection, NULL) == 0);
    pthread_barrier_wait(&started);
    for (int i = 0; i < 1000000; i++)
        work();

    FILE *memory = fopen("memory", "w");
    CHECK(memory);
    fprintf(memory, "%ld\n", process_status("VmRSS: %ld"));
    fclose(memory);

    pthread_barrier_wait(&released);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
