// Calls one function of a chosen kind and length, 1,000 times from each call of `caller`.
// Prints the nanoseconds that all of it took by the system clock.
// usage: durations arithmetic|memory|branches STEPS BATCHES
// Each call needs the last one's result, so untraced calls do not overlap and have a true length.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "clock.h"

enum { BATCH_CALLS = 1000, LINKS = 1 << 16 };

typedef uint64_t kernel(uint64_t x, int steps);

// One cycle through 256 KiB: more than a first-level cache, which the tracer has to share.
static uint32_t links[LINKS];
static volatile uint64_t sink;

__attribute__((noinline)) static uint64_t arithmetic(uint64_t x, int steps)
{
    for (int i = 0; i < steps; i++)
        x = (x ^ (x >> 29)) * 0x9e3779b97f4a7c15u + 1;
    return x;
}

__attribute__((noinline)) static uint64_t memory(uint64_t x, int steps)
{
    for (int i = 0; i < steps; i++)
        x = links[x];
    return x;
}

__attribute__((noinline)) static uint64_t branches(uint64_t x, int steps)
{
    for (int i = 0; i < steps; i++) {
        x = x * 6364136223846793005u + 1442695040888963407u;
        // The volatile store keeps this a branch, which goes either way at random.
        if (x >> 63)
            sink = x;
    }
    return x;
}

__attribute__((noinline)) static uint64_t caller(kernel *callee, uint64_t x, int steps)
{
    for (int i = 0; i < BATCH_CALLS; i++)
        x = callee(x, steps);
    return x;
}

static void link_at_random(void)
{
    for (uint32_t i = 0; i < LINKS; i++)
        links[i] = i;
    for (uint32_t i = LINKS - 1; i > 0; i--) {
        uint32_t other = (uint32_t)random() % i, link = links[i];
        links[i] = links[other];
        links[other] = link;
    }
}

static kernel *find_kernel(const char *name)
{
    if (strcmp(name, "arithmetic") == 0)
        return arithmetic;
    if (strcmp(name, "memory") == 0)
        return memory;
    return strcmp(name, "branches") == 0 ? branches : NULL;
}

int main(int argc, char **argv)
{
    kernel *callee = argc == 4 ? find_kernel(argv[1]) : NULL;
    if (!callee) {
        fputs("usage: durations arithmetic|memory|branches STEPS BATCHES\n", stderr);
        return 2;
    }
    int steps = count_argument(argv[2]), batches = count_argument(argv[3]);
    link_at_random();

    uint64_t x = 1;
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < batches; i++)
        x = caller(callee, x, steps);
    sink = x;
    printf("%" PRId64 "\n", clock_ns(CLOCK_MONOTONIC) - start_ns);
    return 0;
}
