// Steps through a small computation with the processor's trap flag, and stops at a chosen
// instruction. The program's handler of SIGTRAP decides what happens there.
#ifndef SCENARIOS_STEPPING_H
#define SCENARIOS_STEPPING_H

#include <signal.h>
#include <ucontext.h>

#include "serving.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { TRAP_FLAG = 0x100 };

extern const char program_start[] __asm__("__executable_start"), program_end[] __asm__("etext");

static _Thread_local long steps_left;

WHOLE long inner(long value)
{
    return value & 1 ? value * 3 : value / 2;
}

WHOLE long outer(long value)
{
    long first = inner(value);
    return inner(first + 1) + inner(first) * value;
}

ALWAYS_INLINE void compute_in_steps(void)
{
    __asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "i"(TRAP_FLAG) : "memory", "cc");
    CHECK(outer(7) == 452);
}

// Stepping ends when no step is left, or at the first instruction that is not the program's.
ALWAYS_INLINE int ends_stepping(void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (--steps_left && registers[REG_RIP] >= (greg_t)program_start &&
        registers[REG_RIP] < (greg_t)program_end)
        return 0;
    registers[REG_EFL] &= ~TRAP_FLAG;
    return 1;
}

#endif
