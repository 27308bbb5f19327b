#include "tools/analysis/sources/debug_info/linux/dwarf_file.h"

#include <gelf.h>
#include <stdlib.h>
#include <zstd.h>

#include "core/base/cursor.h"

/* COMPRESSED_BY_ZSTD is ELFCOMPRESS_ZSTD, which older headers lack. zstd needs at least 4 bytes for
 * 128 KiB, so a section that claims a higher ratio is damaged. */
enum { COMPRESSED_BY_ZSTD = 2, MOST_RATIO = 32 << 10 };

/* libdw decompresses zlib itself, but zstd only from elfutils 0.189, and only in some builds. */
static bool decompress(struct dwarf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr compression;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
        !gelf_getchdr(section, &compression) || compression.ch_type != COMPRESSED_BY_ZSTD)
        return true;
    Elf_Data *data = elf_getdata(section, NULL);
    struct span packed = span_from((struct span){data->d_buf, data->d_size}, sizeof compression);
    size_t bytes = compression.ch_size;
    if (bytes / MOST_RATIO > packed.bytes || !buffer_reserve(&file->blocks, sizeof(void *)))
        return false;
    void *block = malloc(bytes + 1);
    buffer_put(&file->blocks, &block, sizeof block);
    if (!block || ZSTD_decompress(block, bytes, packed.data, packed.bytes) != bytes)
        return false;
    data->d_buf = block;
    data->d_size = header.sh_size = bytes;
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    return gelf_update_shdr(section, &header);
}

bool dwarf_file_init(struct dwarf_file *file, const struct binary *binary)
{
    elf_version(EV_CURRENT);
    *file =
        (struct dwarf_file){.elf = elf_begin(binary->descriptor, ELF_C_READ_MMAP_PRIVATE, NULL)};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (!decompress(file, section))
            return false;
    file->dwarf = file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    return file->dwarf != NULL;
}

void dwarf_file_deinit(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    for (size_t i = 0; i < file->blocks.bytes / sizeof(void *); i++)
        free(((void **)file->blocks.data)[i]);
    buffer_deinit(&file->blocks);
}
