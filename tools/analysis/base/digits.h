/* Writes decimal numbers without printf, for outputs that have millions of them. Any thread may
 * call it. */
#ifndef TOOLS_ANALYSIS_BASE_DIGITS_H
#define TOOLS_ANALYSIS_BASE_DIGITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Splits a number below 10^8 into halves, and those again, until each byte has a digit. The first
 * digit is the lowest byte. */
static inline uint64_t digits_spread(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t high = fours * 10486 >> 20 & 0x7f0000007f;
    uint64_t twos = high | (fours - 100 * high) << 16;
    high = twos * 103 >> 10 & 0x000f000f000f000f;
    return high | (twos - 10 * high) << 8;
}

/* Returns the end of the number. It may write up to 7 bytes past that. */
static inline char *digits_put(char *out, uint64_t number)
{
    enum { GROUP = 100000000 };
    bool has_more = number >= GROUP;
    if (has_more)
        out = digits_put(out, number / GROUP);
    uint64_t digits = digits_spread(has_more ? number % GROUP : number);
    int zeros = has_more ? 0 : __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    digits = (digits | 0x3030303030303030) >> 8 * zeros;
    memcpy(out, &digits, sizeof digits);
    return out + 8 - zeros;
}

/* Writes backward from `end`, and returns where the number starts. */
static inline char *digits_write(char *end, uint64_t number)
{
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; number >= 100; number /= 100)
        memcpy(end -= 2, PAIRS + number % 100 * 2, 2);
    size_t bytes = 1 + (number >= 10);
    *(end - bytes) = PAIRS[2 * number];
    end[-1] = PAIRS[2 * number + 1];
    return end - bytes;
}

#endif
