/* Mappings on Linux. */
#include <string.h>
#include <sys/mman.h>

#include "runtime/platform/lasting.h"
#include "runtime/platform/linux/mappings.h"
#include "runtime/platform/linux/syscall.h"

enum {
    READ_WRITE = PROT_READ | PROT_WRITE,
    PRIVATE_ZEROES = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
    ENTRIES_PER_PAGE = 255,
    LOWEST_ADDRESS = 1 << 16,
    OF_FILE = 1,
    HAS_JUMPS = 2,
};

/* An entry is taken by storing its start, and counts once it has an end, whose lowest bits are
 * OF_FILE and HAS_JUMPS. */
static LASTING struct list_page {
    struct entry {
        _Atomic uintptr_t start, end;
    } entries[ENTRIES_PER_PAGE];
    struct list_page *_Atomic next;
} first_page;

static struct os_range runtime_code;
static _Atomic bool locks_new_mappings;

size_t linux_page_bytes = OS_PAGE_BYTES;

#define FOR_EACH_ENTRY(entry)                                                                      \
    for (struct list_page *page = &first_page; page; page = page->next)                            \
        for (struct entry * (entry) = page->entries; (entry) < page->entries + ENTRIES_PER_PAGE;   \
             (entry)++)

static void unlist(uintptr_t start)
{
    FOR_EACH_ENTRY(entry)
    if (atomic_load_explicit(&entry->start, memory_order_relaxed) == start) {
        entry->end = 0;
        entry->start = 0;
        return;
    }
}

static bool list(uintptr_t start, uintptr_t end)
{
    for (struct list_page *page = &first_page;; page = page->next) {
        for (struct entry *entry = page->entries; entry < page->entries + ENTRIES_PER_PAGE;
             entry++) {
            uintptr_t none = 0;
            if (!atomic_load_explicit(&entry->start, memory_order_relaxed) &&
                atomic_compare_exchange_strong(&entry->start, &none, start)) {
                entry->end = end;
                return true;
            }
        }
        if (page->next)
            continue;
        long fresh = SYSCALL(SYS_mmap, 0, sizeof *page, READ_WRITE, PRIVATE_ZEROES, -1, 0);
        if (fresh < 0)
            return false;
        struct list_page *none = NULL;
        if (!atomic_compare_exchange_strong(&page->next, &none, (struct list_page *)fresh))
            SYSCALL(SYS_munmap, fresh, sizeof *page);
    }
}

/* Under MCL_FUTURE every new mapping is locked, and counts against the program's limit. A mapping
 * that grows keeps its flags, so this one starts as a single page, and grows once it is unlocked.
 */
static long map_unlocked(uintptr_t address, size_t bytes, int protection, int flags, int file,
                         uint64_t offset)
{
    long page = SYSCALL(SYS_mmap, 0, linux_page_bytes, protection, flags, file, offset);
    if (page < 0)
        return page;
    SYSCALL(SYS_munlock, page, linux_page_bytes);
    long result = SYSCALL(SYS_mremap, page, linux_page_bytes, bytes,
                          MREMAP_MAYMOVE | (address ? MREMAP_FIXED : 0), address);
    if (result < 0)
        SYSCALL(SYS_munmap, page, linux_page_bytes);
    return result;
}

long mappings_create(uintptr_t address, size_t bytes, int protection, int flags, int file,
                     uint64_t offset)
{
    bytes = (bytes + linux_page_bytes - 1) & ~(linux_page_bytes - 1);
    long result =
        locks_new_mappings ? map_unlocked(address, bytes, protection, flags, file, offset) : -EPERM;
    if (result == -EPERM)
        result = SYSCALL(SYS_mmap, address, bytes, protection, flags | (address ? MAP_FIXED : 0),
                         file, offset);
    if (result == -EAGAIN)
        result = map_unlocked(address, bytes, protection, flags, file, offset);
    if (result < 0)
        return result;
    uintptr_t start = (uintptr_t)result;
    uintptr_t end = start + bytes + (file >= 0 && protection & PROT_WRITE ? OF_FILE : 0);
    if (address) {
        FOR_EACH_ENTRY(entry)
        if (entry->start == start)
            entry->end = end;
    } else if (!list(start, end)) {
        SYSCALL(SYS_munmap, start, bytes);
        return -ENOMEM;
    }
    return result;
}

static bool map_code_at(uintptr_t address, size_t bytes, uintptr_t flags)
{
    long result = SYSCALL(SYS_mmap, address, bytes, PROT_READ | PROT_EXEC, PRIVATE_ZEROES, -1, 0);
    if (result < 0)
        return false;
    if (locks_new_mappings)
        SYSCALL(SYS_munlock, result, bytes);
    if ((uintptr_t)result == address && list(address, address + bytes + flags))
        return true;
    SYSCALL(SYS_munmap, result, bytes);
    return false;
}

bool mappings_create_for_jumps(uintptr_t address, size_t bytes)
{
    return map_code_at(address, bytes, HAS_JUMPS);
}

bool os_map_code_at(uintptr_t address, size_t bytes)
{
    return (intptr_t)address >= LOWEST_ADDRESS &&
           map_code_at(address, (bytes + linux_page_bytes - 1) & ~(linux_page_bytes - 1), 0);
}

bool mappings_have_jump_at(uintptr_t address)
{
    struct mapping mapping = mappings_next(address);
    return mapping.has_jumps && mapping.start <= address;
}

struct mapping mappings_next(uintptr_t address)
{
    struct mapping lowest = {.start = UINTPTR_MAX};
    FOR_EACH_ENTRY(entry)
    {
        uintptr_t start = entry->start, end = entry->end;
        struct mapping mapping = {start, end & ~(uintptr_t)(OF_FILE | HAS_JUMPS), end & OF_FILE,
                                  end & HAS_JUMPS};
        if (start && mapping.end > address && start < lowest.start && entry->start == start)
            lowest = mapping;
    }
    return lowest;
}

void *os_map(size_t bytes)
{
    long result = mappings_create(0, bytes, READ_WRITE, PRIVATE_ZEROES, -1, 0);
    return result < 0 ? NULL : (void *)result;
}

/* Places below the module come first, since a program's heap grows upward from its end. The last
 * ones are as far above it as they can be. */
uintptr_t os_map_code_near(struct os_range module, size_t bytes)
{
    enum { REACH_BYTES = INT32_MAX - (1 << 20), PLACES = 128 };
    bytes = (bytes + linux_page_bytes - 1) & ~(linux_page_bytes - 1);
    uint64_t taken_bytes = module.end - module.start + bytes;
    for (int i = -1; i < 2 * PLACES && taken_bytes < REACH_BYTES; i++) {
        uint64_t distance = (REACH_BYTES - taken_bytes) / PLACES * (uint64_t)(i % PLACES);
        uintptr_t wish = i < 0        ? 0
                         : i < PLACES ? module.start - bytes - distance
                                      : module.start + REACH_BYTES - bytes - distance;
        if (i >= 0 && (intptr_t)wish < LOWEST_ADDRESS)
            continue;
        long place = SYSCALL(SYS_mmap, wish & ~(linux_page_bytes - 1), bytes, PROT_READ | PROT_EXEC,
                             PRIVATE_ZEROES, -1, 0);
        uintptr_t start = (uintptr_t)place;
        if (place < 0)
            return 0;
        if (start + REACH_BYTES >= module.end && start + bytes <= module.start + REACH_BYTES &&
            list(start, start + bytes))
            return start;
        SYSCALL(SYS_munmap, place, bytes);
    }
    return 0;
}

int os_write_idle_code(uintptr_t address, struct span code)
{
    int error = os_write_code(address, code);
    /* Some policies let nothing become executable again, so the pages never cease to be. */
    if (!error || SYSCALL(SYS_mprotect, address, code.bytes, READ_WRITE | PROT_EXEC) != 0)
        return error;
    memcpy((void *)address, code.data, code.bytes);
    return (int)SYSCALL(SYS_mprotect, address, code.bytes, PROT_READ | PROT_EXEC);
}

void os_unmap(const void *memory, size_t bytes)
{
    if (!memory)
        return;
    size_t before = (uintptr_t)memory % linux_page_bytes;
    unlist((uintptr_t)memory - before);
    SYSCALL(SYS_munmap, (uintptr_t)memory - before, before + bytes);
}

void os_wipe_on_fork(void *pages, size_t bytes)
{
    SYSCALL(SYS_madvise, pages, bytes, MADV_WIPEONFORK);
}

bool os_stop_sharing(void *memory, size_t bytes)
{
    size_t before = (uintptr_t)memory % linux_page_bytes;
    return mappings_create((uintptr_t)memory - before, before + bytes, READ_WRITE, PRIVATE_ZEROES,
                           -1, 0) >= 0;
}

/* This request compares the word, and then wakes and moves nobody. */
bool os_is_readable(uintptr_t address)
{
    static uint32_t nowhere;
    return SYSCALL(SYS_futex, address & ~(uintptr_t)3, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &nowhere) !=
           -EFAULT;
}

static void unmap_between(uintptr_t start, uintptr_t end)
{
    start = (start + linux_page_bytes - 1) & ~(linux_page_bytes - 1);
    end &= ~(linux_page_bytes - 1);
    if (start < end)
        SYSCALL(SYS_munmap, start, end - start);
}

void os_note_runtime_code(struct os_range code)
{
    runtime_code = code;
}

void mappings_keep_only(struct os_range stack)
{
    struct os_range code = runtime_code;
    for (struct mapping own = {0}; (own = mappings_next(own.end)).end;)
        if (own.is_of_file)
            unmap_between(own.start, own.end);
    if (!MACHINE_CALLS_DIRECTLY || !code.end)
        return;
    struct os_range low = code.start < stack.start ? code : stack;
    struct os_range high = code.start < stack.start ? stack : code;
    unmap_between(0, low.start);
    unmap_between(low.end, high.start);
    /* The top of the address space depends on the kernel, which refuses a range that passes it. */
    for (uintptr_t top = (uintptr_t)1 << 48; top > high.end; top /= 2)
        unmap_between(high.end, top - linux_page_bytes);
}

struct os_range mappings_runtime_code(void)
{
    return runtime_code;
}

void mappings_avoid_locking(void)
{
    locks_new_mappings = true;
}
