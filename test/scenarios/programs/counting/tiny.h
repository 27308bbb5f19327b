// Tiny functions whose hook calls form series of every shape once they are inlined. One round makes
// the calls that EXPECT_ROUNDS lists.
#ifndef SCENARIOS_TINY_H
#define SCENARIOS_TINY_H

#include "../program.h"

#define INLINED static inline __attribute__((always_inline))

// More calls than a ring buffer holds, so the writer has judged the functions by the end.
enum { WARMING_ROUNDS = 200000 };

INLINED long twice(long value)
{
    return value + value;
}

INLINED long nested(long value)
{
    return twice(value) + twice(value ^ 1);
}

INLINED long load(const volatile long *place)
{
    return twice(*place);
}

INLINED void store(volatile long *place, long value)
{
    *place = nested(value) & 0;
    twice(value);
}

NOINLINE static long apart(long value)
{
    WORK();
    return twice(value);
}

NOINLINE static void one_round(volatile long *place)
{
    store(place, load(place) + apart(load(place)));
}

#define EXPECT_ROUNDS(caller, rounds)                                                              \
    do {                                                                                           \
        long count = (rounds);                                                                     \
        EXPECT("path " caller ";one_round %ld", count);                                            \
        EXPECT("path " caller ";one_round;load %ld", 2 * count);                                   \
        EXPECT("path " caller ";one_round;load;twice %ld", 2 * count);                             \
        EXPECT("path " caller ";one_round;apart %ld", count);                                      \
        EXPECT("path " caller ";one_round;apart;twice %ld", count);                                \
        EXPECT("path " caller ";one_round;store %ld", count);                                      \
        EXPECT("path " caller ";one_round;store;twice %ld", count);                                \
        EXPECT("path " caller ";one_round;store;nested %ld", count);                               \
        EXPECT("path " caller ";one_round;store;nested;twice %ld", 2 * count);                     \
    } while (0)

SHARED void make_rounds(long rounds)
{
    volatile long value = 0;
    for (long i = 0; i < rounds; i++)
        one_round(&value);
}

#endif
