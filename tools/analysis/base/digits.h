/* Writes decimal numbers two digits at a time, for outputs that have millions of them. Any thread
 * may call it. */
#ifndef TOOLS_ANALYSIS_BASE_DIGITS_H
#define TOOLS_ANALYSIS_BASE_DIGITS_H

#include <stdint.h>
#include <string.h>

static inline size_t digits_count(uint64_t number)
{
    size_t count = 1;
    for (; number >= 10000; number /= 10000)
        count += 4;
    return count + (number >= 10) + (number >= 100) + (number >= 1000);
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
