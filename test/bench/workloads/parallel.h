// The main function of a workload that takes ROUNDS and THREADS, for C and C++.
// Each thread runs every round; a single one is the main thread itself.
#ifndef BENCH_PARALLEL_H
#define BENCH_PARALLEL_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "arguments.h"

enum { MAX_THREADS = 512 };

// `job` receives a pointer to the number of rounds, a long.
static inline int parallel_main(int argc, char **argv, void *(*job)(void *))
{
    int count = argc == 3 ? count_argument(argv[2]) : 0;
    if (count < 1 || count > MAX_THREADS) {
        fprintf(stderr, "usage: %s ROUNDS THREADS\n", argv[0]);
        return 2;
    }
    long rounds = count_argument(argv[1]);
    pthread_t threads[MAX_THREADS];
    for (int i = 1; i < count; i++) {
        if (pthread_create(&threads[i], NULL, job, &rounds) != 0) {
            fputs("cannot start a thread\n", stderr);
            return 1;
        }
    }
    job(&rounds);
    for (int i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

#endif
