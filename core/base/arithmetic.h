/* Arithmetic on amounts that cannot be negative. */
#ifndef CORE_BASE_ARITHMETIC_H
#define CORE_BASE_ARITHMETIC_H

#include <stdint.h>

/* What is left of an amount once a part is taken, or 0 if the part is larger. */
static inline uint64_t less(uint64_t amount, uint64_t taken)
{
    return amount > taken ? amount - taken : 0;
}

#endif
