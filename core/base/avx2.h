/* Whether the processor and the system run AVX2 code, so that it can be chosen at run time. Any
 * thread. */
#ifndef CORE_BASE_AVX2_H
#define CORE_BASE_AVX2_H

#include <stdbool.h>

#define AVX2 __attribute__((target("avx2")))

bool avx2_is_usable(void);

#endif
