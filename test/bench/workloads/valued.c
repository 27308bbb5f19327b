// Calls `combine` with three integers, or allocates and frees blocks in `churn`. Or it calls
// `work`, which does ten things of one kind between stretches of arithmetic. usage: valued
// calls|allocations|work-KIND COUNT
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments.h"

enum { LIVE_BLOCKS = 1000 };

static void *volatile blocks[LIVE_BLOCKS];
static volatile int sink;

// The arguments are a counter, one of a few kinds, and a size that looks random.
__attribute__((noinline)) int combine(int id, int kind, int size);
int combine(int id, int kind, int size)
{
    return sink = id + kind * size > 0;
}

__attribute__((noinline)) static void churn(int count)
{
    for (int i = 0; i < count; i++) {
        free(blocks[i % LIVE_BLOCKS]);
        blocks[i % LIVE_BLOCKS] = malloc(16 + (size_t)i * 7919 % 240);
    }
}

__attribute__((noinline)) int label(const char *name);
int label(const char *name)
{
    return sink = (unsigned char)name[0];
}

enum kind { VALUES, STRINGS, ALLOCATIONS, LOCKS, IO, KINDS };

__attribute__((noinline)) void work(enum kind kind, int file);
void work(enum kind kind, int file)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    unsigned long value = 3;
    for (int i = 0; i < 10; i++) {
        for (int step = 0; step < 100; step++) {
            value = value * value + 1;
            __asm__ volatile("" : "+r"(value));
        }
        // The processor would otherwise do the thing during the arithmetic.
        __asm__ volatile("lfence");
        if (kind == VALUES)
            combine(i, 2, 3);
        else if (kind == STRINGS)
            label("a text of some length");
        else if (kind == ALLOCATIONS)
            free(blocks[0] = malloc(32));
        else if (kind == LOCKS)
            sink = pthread_mutex_lock(&lock) + pthread_mutex_unlock(&lock);
        else
            sink = (int)write(file, "x", 1);
        __asm__ volatile("lfence");
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: valued calls|allocations|work-KIND COUNT\n", stderr);
        return 2;
    }
    int count = count_argument(argv[2]);
    if (strcmp(argv[1], "allocations") == 0) {
        churn(count);
        return 0;
    }
    const char *const names[] = {"work-values", "work-strings", "work-allocations", "work-locks",
                                 "work-io"};
    for (enum kind kind = VALUES; kind < KINDS; kind++) {
        if (strcmp(argv[1], names[kind]) != 0)
            continue;
        for (int file = open("/dev/null", O_WRONLY); count; count--)
            work(kind, file);
        return 0;
    }
    unsigned random = 1;
    for (int i = 0; i < count; i++) {
        random = random * 1664525 + 1013904223;
        combine(i, (int)(random >> 30), (int)(random >> 8 & 1023));
    }
    return 0;
}
