/* For cpu.h, on x86-64. */
#ifndef RUNTIME_PLATFORM_X86_CPU_H
#define RUNTIME_PLATFORM_X86_CPU_H

enum { CPU_CALLS_PUSH = true };
enum { CPU_CODE_ALIGNMENT = 1 };

/* The frame pointer as the caller left it. Asking for its own frame's address makes a function save
 * it there, but not on Windows, where files that ask are built with -ffixed-rbp. */
#ifdef _WIN32
#define CPU_CALLER_FP()                                                                            \
    __extension__({                                                                                \
        uint64_t fp;                                                                               \
        __asm__("mov %%rbp, %0" : "=r"(fp));                                                       \
        fp;                                                                                        \
    })
#else
#define CPU_CALLER_FP() (*(const uint64_t *)__builtin_frame_address(0))
#endif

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

#define cpu_store_early_if cpu_store_if

#endif
