#include "runtime/attach/fresh_start.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/platform/lasting.h"
#include "runtime/platform/linux/bus_error.h"
#include "runtime/platform/linux/hidden_thread.h"
#include "runtime/platform/linux/mappings.h"
#include "runtime/platform/linux/syscall.h"

#define OF_LINKER(name) __asm__(name) __attribute__((visibility("hidden")))
extern const Elf64_Ehdr own_header OF_LINKER("__ehdr_start");
extern char lasting_start[] OF_LINKER("__start_trace_lasting");
extern char lasting_end[] OF_LINKER("__stop_trace_lasting");

/* The variables with first values lie from `start` to `zeroes`, and the others from there on. */
static LASTING struct {
    char *start, *zeroes, *end;
    char *values;
} fresh;

static void find_variables(void)
{
    char *base = (char *)&own_header, *constants_end = NULL;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(base + own_header.e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + own_header.e_phnum; segment++) {
        char *start = base + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO)
            constants_end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
            fresh.start = start;
            fresh.zeroes = start + segment->p_filesz;
            fresh.end = start + segment->p_memsz;
        }
    }
    if (constants_end > fresh.start)
        fresh.start = constants_end;
}

bool fresh_start_prepare(void)
{
    if (fresh.values)
        return true;
    find_variables();
    size_t bytes = (size_t)(fresh.zeroes - fresh.start);
    fresh.values = os_map(bytes);
    if (fresh.values)
        memcpy(fresh.values, fresh.start, bytes);
    return fresh.values != NULL;
}

static void restore(char *start, const char *end)
{
    memcpy(start, fresh.values + (start - fresh.start), (size_t)(end - start));
}

/* Whole pages go back to the system. It refuses that for pages that the program has locked. */
static void clear(char *start, char *end)
{
    char *first = start + -(uintptr_t)start % linux_page_bytes;
    char *last = end - (uintptr_t)end % linux_page_bytes;
    if (first >= last || SYSCALL(SYS_madvise, first, last - first, MADV_DONTNEED) != 0)
        first = last = end;
    memset(start, 0, (size_t)(first - start));
    memset(last, 0, (size_t)(end - last));
}

void fresh_start(void)
{
    bus_error_give_back();
    for (struct mapping own = {0}; (own = mappings_next(own.end)).end;)
        if (own.start != (uintptr_t)fresh.values && own.start != hidden_thread_stack().start)
            os_unmap((const void *)own.start, own.end - own.start);
    restore(fresh.start, lasting_start);
    restore(lasting_end, fresh.zeroes);
    clear(fresh.zeroes, fresh.end);
}
