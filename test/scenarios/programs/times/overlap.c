// The calls of `get` each miss the caches, and untraced they do so at the same time. So do those of
// `search`, whose misses leave the processor no room to get past the hooks. Each call of `stir`
// needs the result of the one before, and takes some hundreds of cycles.
#include "../program.h"

#include <stdint.h>
#include <string.h>

enum { WORDS = 1 << 25 };

static volatile uint64_t table[WORDS], sink;

NOINLINE static uint64_t get(uint64_t key)
{
    return table[key * 0x9e3779b97f4a7c15u >> 39];
}

NOINLINE static uint64_t search(uint64_t key)
{
    for (int i = 0; i < 8; i++)
        key = key * 3 + table[key * 0x9e3779b97f4a7c15u >> 39];
    return key;
}

NOINLINE static uint64_t stir(uint64_t x)
{
    for (int i = 0; i < 100; i++)
        x = (x ^ x >> 29) * 0x9e3779b97f4a7c15u + 1;
    return x;
}

NOINLINE static void look_up(void)
{
    for (uint64_t key = 0; key < 400000; key++)
        sink += get(key);
}

NOINLINE static void pass(void)
{
    WORK();
}

// As in a hash table of the C++ library, most calls miss nothing.
NOINLINE static void find(void)
{
    for (uint64_t key = 0; key < 200000; key++) {
        sink += get(key);
        for (int i = 0; i < 8; i++)
            pass();
    }
}

int main(void)
{
    memset((void *)table, 1, sizeof table);
    look_up();
    find();
    for (uint64_t key = 0; key < 50000; key++)
        sink += search(key);
    for (int i = 0; i < 200000; i++)
        sink = stir(sink);
}
