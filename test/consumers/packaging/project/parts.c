/* Only builds that hook inlined functions see twice(). */
#include "parts.h"

__attribute__((always_inline)) static inline int twice(int number)
{
    return 2 * number;
}

int part(int number)
{
    return twice(number);
}
