/* Finds functions, sections and the build id in the bytes of an ELF file, which may be
 * damaged. The runtime cannot use libelf, which allocates from the program's heap, and the tools
 * use this reader too, so that they name functions exactly as the runtime does. Any thread may call
 * it. */
#ifndef CORE_OBJECTS_ELF_H
#define CORE_OBJECTS_ELF_H

#include "core/objects/symbol_table.h"

struct elf_section {
    uint64_t address;
    struct span bytes;
};

bool elf_find_section(struct span image, const char *name, struct elf_section *section);

/* Copies the parts of a file that the functions here need for names, addresses of sections and the
 * build id. Each part keeps its offset, so `copy` must be as large as the file. The copy stays
 * valid even if the file is later overwritten. */
void elf_copy_names(struct span image, uint8_t *copy);

/* These return an empty span if there is no build id. */
struct span elf_build_id(struct span image);
struct span elf_build_id_in_notes(struct span notes, size_t alignment);

/* Reads the functions of .symtab, or of .dynsym in a stripped file. The table points into the
 * image. A Fortran procedure's symbol is followed by SOURCE_NAME_MARK and its name from the DWARF.
 * Returns false without memory. */
bool elf_read_symbols(struct symbol_table *table, struct span image);

/* Reads where the functions that have unwind tables begin and end, without names. An entry's `unit`
 * is the offset of its table in .eh_frame. Returns false without memory. */
bool elf_read_unwind_extents(struct symbol_table *table, struct span image);

/* Finds the offset of a function that the file exports. It goes through all of .dynsym, and needs
 * no symbol table. */
bool elf_find_export(struct span image, struct span name, uint64_t *offset);
/* The same, unless the name is an IFUNC or has versions with different code. */
bool elf_find_sole_export(struct span image, struct span name, uint64_t *offset);
/* As the first, for a variable. */
bool elf_find_variable(struct span image, struct span name, uint64_t *offset);

#endif
