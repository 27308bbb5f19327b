/* Reads the section headers of an ELF file, which may be damaged, and gives them in their 64-bit
 * form. Only the ELF readers in this folder include it. */
#ifndef CORE_OBJECTS_ELF_SECTIONS_H
#define CORE_OBJECTS_ELF_SECTIONS_H

#include <elf.h>

#include "core/base/cursor.h"

struct sections {
    struct span image, headers;
    uint64_t names_index;
    bool is_32_bit;
};

static inline bool section_header(const struct sections *sections, uint64_t index,
                                  Elf64_Shdr *header)
{
    Elf32_Shdr narrow;
    if (!sections->is_32_bit)
        return span_copy_out(header, sections->headers, index * sizeof *header, sizeof *header);
    if (!span_copy_out(&narrow, sections->headers, index * sizeof narrow, sizeof narrow))
        return false;
    *header = (Elf64_Shdr){narrow.sh_name,      narrow.sh_type,   narrow.sh_flags, narrow.sh_addr,
                           narrow.sh_offset,    narrow.sh_size,   narrow.sh_link,  narrow.sh_info,
                           narrow.sh_addralign, narrow.sh_entsize};
    return true;
}

/* The result is all zero for any other kind of file. ELF keeps the number of sections and the index
 * of their names in section 0 when they are too large for the file header. */
static inline struct sections sections_of(struct span image)
{
    Elf64_Ehdr file;
    Elf32_Ehdr narrow;
    if (!span_copy_out(&file, image, 0, sizeof file) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0)
        return (struct sections){0};
    bool is_32_bit = file.e_ident[EI_CLASS] == ELFCLASS32;
    if (is_32_bit) {
        memcpy(&narrow, &file, sizeof narrow);
        file.e_shoff = narrow.e_shoff;
        file.e_shnum = narrow.e_shnum;
        file.e_shstrndx = narrow.e_shstrndx;
    }
    struct sections sections = {image, span_from(image, file.e_shoff), file.e_shstrndx, is_32_bit};
    Elf64_Shdr first;
    if ((!is_32_bit && file.e_ident[EI_CLASS] != ELFCLASS64) || file.e_shoff == 0 ||
        !section_header(&sections, 0, &first))
        return (struct sections){0};
    uint64_t count = file.e_shnum ? file.e_shnum : (uint32_t)first.sh_size;
    sections.headers =
        span_slice(image, file.e_shoff, count * (is_32_bit ? sizeof(Elf32_Shdr) : sizeof first));
    sections.names_index = file.e_shstrndx == SHN_XINDEX ? first.sh_link : file.e_shstrndx;
    return sections;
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
