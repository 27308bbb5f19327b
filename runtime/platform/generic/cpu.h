/* What platform/cpu.h needs of a processor that has no port of its own. Its registers have no
 * DWARF numbers here, so the unwind tables give no rules for it. */
#ifndef RUNTIME_PLATFORM_GENERIC_CPU_H
#define RUNTIME_PLATFORM_GENERIC_CPU_H

#include "runtime/platform/not_x86/cpu.h"
#include "runtime/platform/os.h"

_Static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "trace needs a 64-bit, little-endian processor");

enum { CPU_CODE_ALIGNMENT = 1 };

#define CPU_CALLER_FP() 0

ALWAYS_INLINE uint64_t cpu_ticks(void)
{
    return os_monotonic_ns();
}

ALWAYS_INLINE void cpu_fence(void)
{
}

#endif
