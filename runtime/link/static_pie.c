/* glibc crashes while it relocates a static PIE that has a run path, and no flag gives a run path
 * to dynamic programs alone. So the flags of pkg-config that add one also make the linker wrap a
 * function that a static glibc calls before that step, and the wrapper takes the run path away.
 * Nothing is relocated yet, so the wrapper can use no pointer from the program's data. */
#include <elf.h>
#include <stddef.h>

#include "runtime/platform/cpu.h"

extern const Elf64_Ehdr file_header __asm__("__ehdr_start") INTERNAL;
void start_tunables(char **, char **) __asm__("__real___tunables_init")
    __attribute__((weak)) INTERNAL;
void remove_run_path(char **first, char **second) __asm__("__wrap___tunables_init");

void remove_run_path(char **first, char **second)
{
    const Elf64_Phdr *segments =
        (const Elf64_Phdr *)((uintptr_t)&file_header + file_header.e_phoff);
    uintptr_t bias = 0, entries = 0;
    for (size_t i = 0; i < file_header.e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0)
            bias = (uintptr_t)&file_header - segments[i].p_vaddr;
        if (segments[i].p_type == PT_DYNAMIC)
            entries = segments[i].p_vaddr;
    }
    /* The loader has no use for a checksum. */
    for (Elf64_Dyn *entry = (Elf64_Dyn *)(bias + entries); entries && entry->d_tag; entry++)
        if (entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH)
            entry->d_tag = DT_CHECKSUM;
    start_tunables(first, second);
}
