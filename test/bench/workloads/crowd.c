// Starts many threads that each call `leaf` some times. Then prints a line and holds still, so that
// its memory can be read from outside, until its input ends.
// usage: crowd idle|short THREADS CALLS
// Idle threads stay until the end. Short ones exit, and only a few are alive at a time.
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"

enum { STACK_BYTES = 64 * 1024, SHORT_AT_ONCE = 8 };

static int calls;
static bool idle;
static sem_t arrived, released;

__attribute__((noinline)) static void leaf(void)
{
    __asm__ volatile("");
}

static void *run_thread(void *unused)
{
    for (int i = 0; i < calls; i++)
        leaf();
    if (idle) {
        sem_post(&arrived);
        sem_wait(&released);
    }
    return unused;
}

static void start_threads(pthread_t *threads, int count)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (int i = 0; i < count; i++) {
        int error = pthread_create(&threads[i], &attributes, run_thread, NULL);
        if (error != 0) {
            fprintf(stderr, "cannot start thread %d: %s\n", i + 1, strerror(error));
            exit(1);
        }
    }
    pthread_attr_destroy(&attributes);
}

static void join_threads(const pthread_t *threads, int count)
{
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void hold_still(void)
{
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
}

static void run_idle(int count)
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    if (!threads)
        abort();
    sem_init(&arrived, 0, 0);
    sem_init(&released, 0, 0);
    start_threads(threads, count);
    for (int i = 0; i < count; i++)
        sem_wait(&arrived);
    hold_still();
    for (int i = 0; i < count; i++)
        sem_post(&released);
    join_threads(threads, count);
    free(threads);
}

static void run_short(int count)
{
    pthread_t threads[SHORT_AT_ONCE];
    for (int left = count; left > 0; left -= SHORT_AT_ONCE) {
        int batch = left < SHORT_AT_ONCE ? left : SHORT_AT_ONCE;
        start_threads(threads, batch);
        join_threads(threads, batch);
    }
    hold_still();
}

int main(int argc, char **argv)
{
    idle = argc == 4 && strcmp(argv[1], "idle") == 0;
    if (argc != 4 || (!idle && strcmp(argv[1], "short") != 0)) {
        fputs("usage: crowd idle|short THREADS CALLS\n", stderr);
        return 2;
    }
    calls = count_argument(argv[3]);
    (idle ? run_idle : run_short)(count_argument(argv[2]));
    return 0;
}
