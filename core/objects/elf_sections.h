/* Reads the section headers of a 64-bit ELF file, which may be damaged. Only the ELF readers in
 * this folder include it. */
#ifndef CORE_OBJECTS_ELF_SECTIONS_H
#define CORE_OBJECTS_ELF_SECTIONS_H

#include <elf.h>

#include "core/base/cursor.h"

struct sections {
    struct span image, headers;
    uint64_t names_index;
};

/* The result is all zero for any other kind of file. ELF keeps the number of sections and the index
 * of their names in section 0 when they are too large for the file header. */
static inline struct sections sections_of(struct span image)
{
    Elf64_Ehdr file;
    Elf64_Shdr first;
    if (!span_copy_out(&file, image, 0, sizeof file) ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        file.e_shoff == 0 || !span_copy_out(&first, image, file.e_shoff, sizeof first))
        return (struct sections){0};
    uint64_t count = file.e_shnum ? file.e_shnum : (uint32_t)first.sh_size;
    return (struct sections){image, span_slice(image, file.e_shoff, count * sizeof first),
                             file.e_shstrndx == SHN_XINDEX ? first.sh_link : file.e_shstrndx};
}

static inline bool section_header(const struct sections *sections, uint64_t index,
                                  Elf64_Shdr *header)
{
    return span_copy_out(header, sections->headers, index * sizeof *header, sizeof *header);
}

static inline struct span section_bytes(const struct sections *sections, uint64_t index)
{
    Elf64_Shdr header;
    if (!section_header(sections, index, &header) || header.sh_type == SHT_NOBITS)
        return (struct span){0};
    return span_slice(sections->image, header.sh_offset, header.sh_size);
}

static inline struct span section_name(const struct sections *sections, const Elf64_Shdr *header)
{
    return span_text_at(section_bytes(sections, sections->names_index), header->sh_name);
}

/* Copies a part of the image to the same offset of `copy`. */
static inline void copy_part(struct span image, struct span part, uint8_t *copy)
{
    if (part.bytes)
        memcpy(copy + ((const uint8_t *)part.data - (const uint8_t *)image.data), part.data,
               part.bytes);
}

#endif
