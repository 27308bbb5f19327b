/* Finds the names of Fortran procedures in the DWARF of an ELF file. Symbols alone do not tell a
 * program's name (`MAIN__`), the host of a contained procedure, or whether the compiler added the
 * underscore in `solve_`. The runtime needs these names for its filters and cannot use libdw.
 * Compressed and split DWARF are skipped. Any thread may call it. */
#ifndef CORE_OBJECTS_FORTRAN_DWARF_H
#define CORE_OBJECTS_FORTRAN_DWARF_H

#include "core/base/buffer.h"

/* Calls `visit` with the offset and the qualified name of each procedure that has code. Returns
 * false without memory. */
bool fortran_dwarf_visit(struct span image,
                         void (*visit)(void *context, uint64_t offset, struct span name),
                         void *context);

/* Copies the parts of a file that fortran_dwarf_visit reads. elf_copy_names calls it. It allocates
 * nothing. */
void fortran_dwarf_copy(struct span image, uint8_t *copy);

#endif
