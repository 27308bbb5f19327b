// Nothing but calls, four a round and two deep, so that all the time is the hooks'.
// usage: calls ROUNDS THREADS
#include "parallel.h"

__attribute__((noinline)) static void leaf(void)
{
    __asm__ volatile("");
}

__attribute__((noinline)) static void branch(void)
{
    leaf();
    leaf();
    leaf();
    __asm__ volatile("");
}

static void *run_rounds(void *rounds)
{
    for (long left = *(long *)rounds; left > 0; left--)
        branch();
    return NULL;
}

int main(int argc, char **argv)
{
    return parallel_main(argc, argv, run_rounds);
}
