/* Tells whether both the processor and the operating system support AVX2, so that callers can
 * choose AVX2 code at run time. Any thread may call it. */
#ifndef CORE_BASE_AVX2_H
#define CORE_BASE_AVX2_H

#include <stdbool.h>

#define AVX2 __attribute__((target("avx2")))

bool avx2_is_usable(void);

#endif
