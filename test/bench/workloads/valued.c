// Calls `combine` with three integers, or allocates and frees blocks in `churn`.
// usage: valued calls|allocations COUNT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: valued calls|allocations COUNT\n", stderr);
        return 2;
    }
    int count = count_argument(argv[2]);
    if (strcmp(argv[1], "allocations") == 0) {
        churn(count);
        return 0;
    }
    unsigned random = 1;
    for (int i = 0; i < count; i++) {
        random = random * 1664525 + 1013904223;
        combine(i, (int)(random >> 30), (int)(random >> 8 & 1023));
    }
    return 0;
}
