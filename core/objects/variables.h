/* Finds the global variable that holds an address, in an ELF file, a PE file or its PDB. Any thread
 * may call it. */
#ifndef CORE_OBJECTS_VARIABLES_H
#define CORE_OBJECTS_VARIABLES_H

#include "core/objects/module_file.h"

/* Appends the variable's symbol, if there is one, and gives the distance from its start. Windows
 * has no sizes for variables, so there it is the nearest one before the offset in its section. */
void variables_find(struct span image, struct span path, const struct file_mapper *mapper,
                    uint64_t offset, struct buffer *symbol, uint64_t *distance);

#endif
