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
 * the owning thread writes the word, so this needs no lock prefix. As with any store on x86, other
 * cores see earlier stores first. */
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

#define CPU_RESTART_SIGNATURE 0x53053053

/* The same with a plain store, whose value the next load gets much sooner. `restart` comes from
 * host_restart_word. If the thread is interrupted between the comparison and the store, the kernel
 * sends it back to the first label, and this fails. */
#define cpu_store_quickly_if cpu_store_quickly_if
ALWAYS_INLINE bool cpu_store_quickly_if(volatile void *word, uint64_t expected, uint64_t desired,
                                        volatile void *restart)
{
#ifdef _WIN32
    (void)restart;
    if (*(volatile uint64_t *)word != expected)
        return false;
    *(volatile uint64_t *)word = desired;
    return true;
#else
    if (UNLIKELY(!restart))
        return cpu_store_if(word, expected, desired);
    bool stored;
    uint64_t tries = 1, section;
    __asm__ volatile(".byte 0x0f, 0x1f, 0x05; .long %c7\n"
                     "1: dec %1\n"
                     "jnz 3f\n"
                     "lea 4f(%%rip), %2\n"
                     "2: mov %2, %4\n"
                     "cmp %5, %3\n"
                     "jne 3f\n"
                     "mov %6, %3\n"
                     "3: .pushsection .data.rel.ro, \"aw\"\n"
                     ".p2align 5\n"
                     "4: .quad 0, 2b, 3b - 2b, 1b\n"
                     ".popsection"
                     : "=@ccz"(stored), "+&r"(tries), "=&r"(section),
                       "+m"(*(volatile uint64_t *)word), "=m"(*(volatile uint64_t *)restart)
                     : "r"(expected), "r"(desired), "i"(CPU_RESTART_SIGNATURE)
                     : "memory");
    return stored;
#endif
}

#endif
