// Sorts on some threads while others only wait. It prints a line when all threads are there, and at
// the end how many nanoseconds the first thread's rounds took.
// With TURNS it does those rounds so many times, each after a line of input.
// usage: sorter ROUNDS BUSY_THREADS WAITING_THREADS [TURNS]
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "arguments.h"
#include "clock.h"

enum { ITEMS = 10000, STACK_BYTES = 64 * 1024 };

static int rounds;

static int compare(const void *left, const void *right)
{
    return (*(const int *)left > *(const int *)right) - (*(const int *)left < *(const int *)right);
}

static void *sort_rounds(void *unused)
{
    unsigned seed = 1;
    int *items = calloc(ITEMS, sizeof *items);
    for (int round = 0; items && round < rounds; round++) {
        for (int i = 0; i < ITEMS; i++)
            items[i] = rand_r(&seed);
        qsort(items, ITEMS, sizeof *items, compare);
    }
    free(items);
    return unused;
}

static void *only_wait(void *unused)
{
    pause();
    return unused;
}

static void start(void *(*run)(void *), int count)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (int i = 0; i < count; i++)
        if (pthread_create(&(pthread_t){0}, &attributes, run, NULL) != 0)
            abort();
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5)
        return 2;
    rounds = count_argument(argv[1]);
    start(only_wait, count_argument(argv[3]));
    start(sort_rounds, count_argument(argv[2]) - 1);
    puts("ready");
    fflush(stdout);
    int turns = argc == 5 ? count_argument(argv[4]) : 1;
    while (turns-- && (argc == 4 || getchar() == '\n')) {
        int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
        sort_rounds(NULL);
        printf("%lld\n", (long long)(clock_ns(CLOCK_MONOTONIC) - start_ns));
        fflush(stdout);
    }
}
