/* Memory and code on Windows, where there is no fork. */
#include <string.h>

#include "runtime/injection/windows/injection.h"
#include "runtime/platform/windows/system.h"

enum { BLOCK_BYTES = 16, REACH_BYTES = INT32_MAX - (1 << 20), LOW_BYTES = 1 << 20 };

void *os_map(size_t bytes)
{
    KEEP_LAST_ERROR;
    void *pages = VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    system_take(BELONGING_MEMORY, pages);
    return pages;
}

/* Control Flow Guard lets indirect calls into pages that have been made executable in this way. */
static uintptr_t map_code_between(uintptr_t low, uintptr_t high, size_t bytes)
{
    KEEP_LAST_ERROR;
    void *pages = injection_allocate(GetCurrentProcess(), low, high, bytes);
    system_take(BELONGING_MEMORY, pages);
    if (pages)
        VirtualProtect(pages, bytes, PAGE_EXECUTE_READ, &(DWORD){0});
    return (uintptr_t)pages;
}

uintptr_t os_map_code_near(struct os_range module, size_t bytes)
{
    uintptr_t lowest = module.end > REACH_BYTES + LOW_BYTES ? module.end - REACH_BYTES : LOW_BYTES;
    uintptr_t start = map_code_between(module.end, module.start + REACH_BYTES, bytes);
    return start ? start : map_code_between(lowest, module.start, bytes);
}

bool os_map_code_at(uintptr_t address, size_t bytes)
{
    return (intptr_t)address >= LOW_BYTES && map_code_between(address, address + bytes, bytes);
}

void os_unmap(const void *memory, size_t bytes)
{
    KEEP_LAST_ERROR;
    if (bytes)
        system_give_back(BELONGING_MEMORY, memory);
}

void os_wipe_on_fork(void *pages, size_t bytes)
{
    (void)pages, (void)bytes;
}

bool os_stop_sharing(void *memory, size_t bytes)
{
    (void)memory, (void)bytes;
    return true;
}

bool os_is_readable(uintptr_t address)
{
    KEEP_LAST_ERROR;
    MEMORY_BASIC_INFORMATION page;
    return VirtualQuery((const void *)address, &page, sizeof page) && page.State == MEM_COMMIT &&
           !(page.Protect & (PAGE_NOACCESS | PAGE_GUARD));
}

static void change_block(uintptr_t block, size_t at, struct span bytes)
{
    uint64_t old[2], new[2];
    memcpy(old, (const void *)block, sizeof old);
    memcpy(new, old, sizeof new);
    memcpy((char *)new + at, bytes.data, bytes.bytes);
    __asm__ volatile("lock cmpxchg16b (%2)"
                     : "+a"(old[0]), "+d"(old[1])
                     : "r"(block), "b"(new[0]), "c"(new[1])
                     : "cc", "memory");
}

int os_write_idle_code(uintptr_t address, struct span code)
{
    return os_write_code(address, code);
}

int os_write_code(uintptr_t address, struct span code)
{
    KEEP_LAST_ERROR;
    DWORD protection;
    if (!VirtualProtect((void *)address, code.bytes, PAGE_EXECUTE_READWRITE, &protection))
        return system_error();
    for (size_t done = 0, bytes; done < code.bytes; done += bytes) {
        size_t at = (address + done) % BLOCK_BYTES;
        bytes = code.bytes - done < BLOCK_BYTES - at ? code.bytes - done : BLOCK_BYTES - at;
        change_block(address + done - at, at, (struct span){(const char *)code.data + done, bytes});
    }
    VirtualProtect((void *)address, code.bytes, protection, &protection);
    FlushInstructionCache(GetCurrentProcess(), (void *)address, code.bytes);
    return 0;
}

/* Windows lets nobody shorten a file that is mapped, and NTFS rewrites a page in its place. */
void os_guard_mappings(bool (*rescue)(uintptr_t address))
{
    (void)rescue;
}

uint64_t os_admit_faults(uint64_t mask)
{
    return mask;
}

void os_note_runtime_code(struct os_range code)
{
    (void)code;
}
