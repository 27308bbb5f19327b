/* Arithmetic on amounts that cannot be negative. */
#ifndef CORE_BASE_ARITHMETIC_H
#define CORE_BASE_ARITHMETIC_H

#include <stdint.h>

static inline uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t greatest(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* What is left of an amount once a part is taken, or 0 if the part is larger. */
static inline uint64_t less(uint64_t amount, uint64_t taken)
{
    return amount > taken ? amount - taken : 0;
}

/* The share of an amount that `part` is of `whole`, but no more than all of it. */
static inline uint64_t part_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    return part < whole ? (uint64_t)((__uint128_t)amount * part / whole) : amount;
}

#endif
