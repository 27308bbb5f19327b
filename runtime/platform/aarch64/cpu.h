/* What platform/cpu.h needs of AArch64. Include that header, not this one. */
#ifndef RUNTIME_PLATFORM_AARCH64_CPU_H
#define RUNTIME_PLATFORM_AARCH64_CPU_H

#include "runtime/platform/not_x86/cpu.h"

enum { CPU_CODE_ALIGNMENT = 4 };

/* Asking for its own frame's address makes a function save its caller's frame pointer there. */
#define CPU_CALLER_FP() (*(const uint64_t *)__builtin_frame_address(0))

/* Clang's __builtin_dwarf_cfa gives the frame pointer here. */
#ifdef __clang__
#define CPU_CALLER_SP() ((uintptr_t)__builtin_sponentry())
#endif

/* The counter may run as slowly as 24 MHz. It is scaled to at least 1 GHz, so that the runtime's
 * thresholds in ticks mean about what they do with a TSC. */
extern unsigned cpu_tick_shift INTERNAL;
#define CPU_TICKS_REMARK "on AArch64 the generic timer, scaled to 1 GHz or more"

ALWAYS_INLINE uint64_t cpu_ticks(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count << cpu_tick_shift;
}

ALWAYS_INLINE void cpu_fence(void)
{
    __asm__ volatile("isb" : : : "memory");
}

#endif
