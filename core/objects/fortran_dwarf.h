/* Finds the names of Fortran's procedures in the DWARF of an ELF file. Their symbols do not tell
 * the name of a program (`MAIN__`), the host of a contained procedure, or that the compiler added
 * the underscore of `solve_`. The runtime needs these names for its filters, and cannot use libdw.
 * It passes over compressed and split DWARF. Any thread. */
#ifndef CORE_OBJECTS_FORTRAN_DWARF_H
#define CORE_OBJECTS_FORTRAN_DWARF_H

#include "core/base/buffer.h"

/* Calls `visit` with the start and the qualified name of each procedure that has code. False
 * without memory. */
bool fortran_dwarf_visit(struct span image,
                         void (*visit)(void *context, uint64_t offset, struct span name),
                         void *context);

/* The share of elf_copy_names that fortran_dwarf_visit needs. It allocates nothing. */
void fortran_dwarf_copy(struct span image, uint8_t *copy);

#endif
