#include "runtime/platform/linux/namespaces.h"

#include <string.h>

#include "runtime/platform/os.h"

#if HAS_NAMESPACES
#pragma weak _r_debug

bool namespaces_describe(const struct link_map *library, struct dl_phdr_info *info)
{
    struct dl_find_object object;
    if (_dl_find_object(library->l_ld, &object) != 0 || object.dlfo_link_map != library)
        return false;
    const ElfW(Ehdr) *file = object.dlfo_map_start;
    if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    /* A tool that edits libraries may have moved the table to another segment. */
    if (file->e_phoff + file->e_phnum * sizeof(ElfW(Phdr)) > OS_PAGE_BYTES)
        return false;
    *info = (struct dl_phdr_info){.dlpi_addr = library->l_addr,
                                  .dlpi_name = library->l_name,
                                  .dlpi_phdr = (const void *)((const char *)file + file->e_phoff),
                                  .dlpi_phnum = file->e_phnum};
    return true;
}

/* From its version 2 on, glibc's r_debug record is longer than its declaration says, and links to
 * those of the other namespaces. */
const struct r_debug *namespaces_next(const struct r_debug *space)
{
    const struct r_debug_extended *extended = (const void *)space;
    __asm__("" : "+r"(extended));
    return extended && extended->base.r_version >= 2 ? (const void *)extended->r_next : NULL;
}

void namespaces_each_other_module(int (*visit)(struct dl_phdr_info *, size_t, void *),
                                  void *argument)
{
    for (const struct r_debug *space = &_r_debug; (space = namespaces_next(space));) {
        struct dl_phdr_info info;
        for (const struct link_map *library = space->r_map; library; library = library->l_next)
            if (namespaces_describe(library, &info))
                visit(&info, sizeof info, argument);
    }
}
#endif
