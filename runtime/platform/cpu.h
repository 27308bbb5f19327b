/* What the hooks need from the processor. Safe anywhere. */
#ifndef RUNTIME_PLATFORM_CPU_H
#define RUNTIME_PLATFORM_CPU_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Lets code reach a variable of the runtime directly, which on Windows it does anyway. */
#ifdef _WIN32
#define INTERNAL
#else
#define INTERNAL __attribute__((visibility("hidden")))
#endif

/* One load or store, in program order with the others, of a field that a signal handler on this
 * thread may use too. */
#define ONCE(field) (*(volatile __typeof__(field) *)&(field))

/* Each processor's header defines cpu_ticks, cpu_fence, cpu_store_if, cpu_store_early_if,
 * CPU_CALLS_PUSH, CPU_CODE_ALIGNMENT, CPU_CALLER_FP and the numbers of its registers in DWARF. */
#if defined __x86_64__ && !defined GENERIC_PROCESSOR
#include "runtime/platform/x86/cpu.h"
#elif defined __aarch64__ && !defined GENERIC_PROCESSOR
#include "runtime/platform/aarch64/cpu.h"
#else
#include "runtime/platform/generic/cpu.h"
#endif

#ifndef cpu_store_quickly_if
#define cpu_store_quickly_if(word, expected, desired, restart) cpu_store_if(word, expected, desired)
#endif

/* The stack pointer as the caller has it after the call. */
#ifndef CPU_CALLER_SP
#define CPU_CALLER_SP() ((uintptr_t)__builtin_dwarf_cfa())
#endif

/* The remark that a trace carries about its clock, where the counter is not a TSC. */
#ifndef CPU_TICKS_REMARK
#define CPU_TICKS_REMARK ""
#endif

/* Reads the word just below a stack pointer. On a processor with CPU_CALLS_PUSH, a call leaves
 * its return address there. */
ALWAYS_INLINE uint64_t cpu_word_below(uint64_t sp)
{
    return ((const volatile uint64_t *)sp)[-1];
}

/* A saved return address, without the signature that it may carry. */
ALWAYS_INLINE uint64_t cpu_return_address(uint64_t word)
{
    return word % ((uint64_t)1 << 48);
}

/* Is called once, before cpu_ticks is used. Returns why the counter cannot serve as the clock,
 * or NULL if it can. */
const char *cpu_prepare_ticks(void);

/* Whether the instruction before this address is a call. The bytes must be readable. */
enum { CPU_LONGEST_CALL_BYTES = 7 };
bool cpu_follows_call(uint64_t pc);

/* __fentry__ and __return__ run while vector registers hold arguments and results. The runtime's
 * own code leaves those alone, but the C library does not. Once either hook has run, calls made
 * through cpu_call_foreign save them, on up to 3 KiB of stack. */
void cpu_guard_vector_registers(void);
void cpu_call_foreign(void (*function)(void *), void *argument);

#endif
