/* Finds functions, sections and the build id in the bytes of a 64-bit ELF file, which may be
 * damaged. It serves the runtime, which cannot use libelf because that allocates from the program's
 * heap, and readers that name functions just as the runtime would have. */
#ifndef CORE_OBJECTS_ELF_H
#define CORE_OBJECTS_ELF_H

#include "core/objects/symbol_table.h"

struct elf_section {
    uint64_t address;
    struct span bytes;
};

bool elf_find_section(struct span image, const char *name, struct elf_section *section);

/* Copies to the same offsets of `copy` just the parts of the image that the functions here need for
 * names, addresses of sections and the build id. */
void elf_copy_names(struct span image, uint8_t *copy);

/* Empty when there is none. */
struct span elf_build_id(struct span image);
struct span elf_build_id_in_notes(struct span notes, size_t alignment);

/* From .symtab, or else .dynsym. The table points into the image. A Fortran procedure's symbol
 * also has its name from the DWARF, after SOURCE_NAME_MARK. False without memory. */
bool elf_read_symbols(struct symbol_table *table, struct span image);

/* The offset of a function that the file exports, without an index. */
bool elf_find_export(struct span image, struct span name, uint64_t *offset);

#endif
