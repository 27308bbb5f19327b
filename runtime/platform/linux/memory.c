/* Mappings on Linux. */
#include <sys/mman.h>

#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/os.h"

enum { PRIVATE_ZEROES = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

size_t linux_page_bytes = OS_PAGE_BYTES;

void *os_map(size_t bytes)
{
    long result = SYSCALL(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, PRIVATE_ZEROES, -1, 0);
    return result < 0 ? NULL : (void *)result;
}

void os_unmap(const void *memory, size_t bytes)
{
    SYSCALL(SYS_munmap, memory, bytes);
}

void os_wipe_on_fork(void *pages, size_t bytes)
{
    SYSCALL(SYS_madvise, pages, bytes, MADV_WIPEONFORK);
}

bool os_stop_sharing(void *memory, size_t bytes)
{
    size_t before = (uintptr_t)memory % linux_page_bytes;
    return SYSCALL(SYS_mmap, (char *)memory - before, before + bytes, PROT_READ | PROT_WRITE,
                   PRIVATE_ZEROES | MAP_FIXED, -1, 0) >= 0;
}

/* This request compares the word, and then wakes and moves nobody. */
bool os_is_readable(uintptr_t address)
{
    static uint32_t nowhere;
    return SYSCALL(SYS_futex, address & ~(uintptr_t)3, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &nowhere) !=
           -EFAULT;
}
