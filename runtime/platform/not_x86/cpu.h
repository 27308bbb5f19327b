/* The conditional stores that AArch64 and generic processors share. Their cpu.h includes this. */
#ifndef RUNTIME_PLATFORM_NOT_X86_CPU_H
#define RUNTIME_PLATFORM_NOT_X86_CPU_H

enum { CPU_CALLS_PUSH = false };

ALWAYS_INLINE bool cpu_store_in_order_if(volatile void *word, uint64_t expected, uint64_t desired,
                                         int order)
{
    atomic_signal_fence(memory_order_seq_cst);
    bool stored = __atomic_compare_exchange_n((volatile uint64_t *)word, &expected, desired, false,
                                              order, __ATOMIC_RELAXED);
    atomic_signal_fence(memory_order_seq_cst);
    return stored;
}

/* Stores `desired` if the word holds `expected`. Other cores see all earlier stores first. */
ALWAYS_INLINE bool cpu_store_if(volatile void *word, uint64_t expected, uint64_t desired)
{
    return cpu_store_in_order_if(word, expected, desired, __ATOMIC_RELEASE);
}

/* Like cpu_store_if, but with no order, for a word that other cores read only after a later
 * cpu_store_if. */
ALWAYS_INLINE bool cpu_store_early_if(volatile void *word, uint64_t expected, uint64_t desired)
{
    return cpu_store_in_order_if(word, expected, desired, __ATOMIC_RELAXED);
}

#endif
