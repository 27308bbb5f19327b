#include "runtime/link/imports.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "runtime/platform/linux/syscall.h"

#if HAS_NAMESPACES
uintptr_t imports_dynamic_value(const struct link_map *library, long tag)
{
    for (const Elf64_Dyn *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader relocates the dynamic section's addresses only if that section is writable, so an
 * address may still lack the bias. */
static const void *table_of(const struct link_map *library, long tag)
{
    uintptr_t address = imports_dynamic_value(library, tag);
    return (const void *)(address && address < library->l_addr ? address + library->l_addr
                                                               : address);
}

/* Writes an import. After relocating, the loader has made the whole pages of the RELRO segment
 * read-only, so such a page is made writable for a moment. */
static bool store(const struct dl_phdr_info *info, void **import, void *value)
{
    uintptr_t page_bytes = getauxval(AT_PAGESZ);
    uintptr_t page = (uintptr_t)import / page_bytes * page_bytes;
    bool is_data = false, is_protected = false;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && (uintptr_t)import >= start && (uintptr_t)import < end)
            is_data = segment->p_flags & PF_W;
        if (segment->p_type == PT_GNU_RELRO)
            is_protected = page + page_bytes > start && page + page_bytes <= end;
    }
    if (!is_data ||
        (is_protected && SYSCALL(SYS_mprotect, page, page_bytes, PROT_READ | PROT_WRITE)))
        return false;
    __atomic_store_n(import, value, __ATOMIC_RELEASE);
    if (is_protected)
        SYSCALL(SYS_mprotect, page, page_bytes, PROT_READ);
    return true;
}

static int rebind(const struct link_map *library, import_chooser *choose, bool is_only_plt)
{
    const struct {
        const Elf64_Rela *entries;
        size_t first, bytes;
    } tables[] = {
        {table_of(library, DT_RELA), imports_dynamic_value(library, DT_RELACOUNT),
         imports_dynamic_value(library, DT_RELASZ)},
        {table_of(library, DT_JMPREL), 0, imports_dynamic_value(library, DT_PLTRELSZ)},
    };
    const Elf64_Sym *symbols = table_of(library, DT_SYMTAB);
    const char *names = table_of(library, DT_STRTAB);
    int changed = 0;
    for (size_t table = is_only_plt; table < 2; table++) {
        if (!tables[table].entries)
            continue;
        for (size_t i = tables[table].first; i < tables[table].bytes / sizeof(Elf64_Rela); i++) {
            const Elf64_Rela *entry = &tables[table].entries[i];
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
            void **import = (void **)(library->l_addr + entry->r_offset);
            if (symbol == symbols || symbol->st_shndx != SHN_UNDEF || entry->r_addend ||
                entry->r_offset % sizeof *import)
                continue;
            void *chosen = choose(library, names + symbol->st_name, *import);
            if (!chosen || chosen == *import)
                continue;
            struct dl_phdr_info info;
            if (!namespaces_describe(library, &info) || !store(&info, import, chosen))
                return -1;
            changed++;
        }
    }
    return changed;
}

int imports_rebind(const struct link_map *library, import_chooser *choose)
{
    return rebind(library, choose, false);
}

int imports_rebind_plt(const struct link_map *library, import_chooser *choose)
{
    return rebind(library, choose, true);
}
#endif
