/* glibc registers every thread for restartable sequences since version 2.35. A thread can have only
 * one registration, so the runtime makes none of its own, which would take it from the program. */
#include "runtime/platform/host.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/os.h"

/* As in <linux/membarrier.h>. */
enum { RESTART_THREADS = 1 << 7, REGISTER_FOR_RESTARTS = 1 << 8 };

/* The start of the kernel's struct rseq. */
struct registration {
    uint32_t first_processor;
    int32_t processor; /* negative unless it is registered */
    uint64_t sequence;
};

extern const ptrdiff_t registration_offset __asm__("__rseq_offset")
    __attribute__((weak, visibility("default")));

volatile uint64_t *host_restart_word(void)
{
#ifdef __x86_64__
    if (!&registration_offset)
        return NULL;
    char *thread;
    __asm__("mov %%fs:0, %0" : "=r"(thread));
    volatile struct registration *registration = (void *)(thread + registration_offset);
    return registration->processor < 0 ? NULL : &registration->sequence;
#else
    return NULL;
#endif
}

extern const char is_single_threaded __asm__("__libc_single_threaded")
    __attribute__((weak, visibility("default")));

bool host_is_single_threaded(void)
{
    return &is_single_threaded && is_single_threaded;
}

void os_prepare_restarts(void)
{
    if (host_restart_word() && host_is_single_threaded())
        SYSCALL(SYS_membarrier, REGISTER_FOR_RESTARTS);
}

bool os_restart_threads(void)
{
    return SYSCALL(SYS_membarrier, RESTART_THREADS) == 0 ||
           (SYSCALL(SYS_membarrier, REGISTER_FOR_RESTARTS) == 0 &&
            SYSCALL(SYS_membarrier, RESTART_THREADS) == 0);
}
