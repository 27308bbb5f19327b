/* What the hooks need from an x86-64 processor. Safe anywhere. */
#ifndef RUNTIME_PLATFORM_CPU_H
#define RUNTIME_PLATFORM_CPU_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* One load or store, in program order with the others, of a field that a signal handler on this
 * thread may use too. */
#define ONCE(field) (*(volatile __typeof__(field) *)&(field))

ALWAYS_INLINE uint64_t cpu_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* Waits until all earlier instructions have their results. */
ALWAYS_INLINE void cpu_fence(void)
{
    __asm__ volatile("lfence" : : : "memory");
}

/* Stores `desired` if the word holds `expected`. A signal cannot split one instruction, and only
 * the owning thread writes the word, so this has no lock prefix and costs what a plain store does.
 * As with any store on x86, other cores see earlier stores first. */
ALWAYS_INLINE bool cpu_store_if(volatile void *word, uint64_t expected, uint64_t desired)
{
    bool stored;
    __asm__ volatile("cmpxchgq %3, %1"
                     : "=@ccz"(stored), "+m"(*(volatile uint64_t *)word), "+a"(expected)
                     : "r"(desired)
                     : "memory");
    return stored;
}

/* Thread-local storage lies just below it. */
ALWAYS_INLINE uint64_t cpu_thread_pointer(void)
{
    uint64_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* The word below a stack pointer, where a call from that frame leaves its return address. */
ALWAYS_INLINE uint64_t cpu_word_below(uint64_t sp)
{
    return ((const volatile uint64_t *)sp)[-1];
}

bool cpu_has_invariant_ticks(void);

/* __fentry__ and __return__ run while vector registers hold arguments and results. The runtime's
 * own code leaves those alone, but the C library does not. Once either hook has run, calls made
 * through cpu_call_foreign save them, on up to 3 KiB of stack. */
void cpu_guard_vector_registers(void);
void cpu_call_foreign(void (*function)(void *), void *argument);

#endif
