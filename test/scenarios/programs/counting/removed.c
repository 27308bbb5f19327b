// All hook calls but the last are removed from a function whose calls form one series.
//: environment TRACE_TINY_TIME=1ms
#include "tiny.h"

enum { CALL = 0xe8, TEST_IMMEDIATE = 0xa9, CODE_BYTES = 400, HOOK_CALLS = 8 };

NOINLINE static long straight(long value)
{
    return nested(value);
}

int main(void)
{
    const volatile unsigned char *code = (const unsigned char *)straight;
    unsigned char before[CODE_BYTES];
    for (int i = 0; i < CODE_BYTES; i++)
        before[i] = code[i];
    long calls = 0;
    int removed = 0;
    for (; getenv("TRACE_TINY_TIME") && removed < HOOK_CALLS - 1; calls++) {
        CHECK(calls < 500 * WARMING_ROUNDS);
        KEEP(straight(calls));
        for (int i = removed = 0; calls % 1000 == 0 && i < CODE_BYTES; i++)
            removed += before[i] == CALL && code[i] == TEST_IMMEDIATE;
    }
    EXPECT("path straight;nested;twice %ld", 2 * calls);
    EXPECT("path straight;nested %ld", calls);
    EXPECT("path straight %ld", calls);
    return 0;
}
