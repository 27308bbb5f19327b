/* The file of a program or library of either system: which build it is, and its functions. The
 * runtime and the readers share it, so that they name functions alike. Any thread. */
#ifndef CORE_OBJECTS_MODULE_FILE_H
#define CORE_OBJECTS_MODULE_FILE_H

#include "core/objects/pe.h"

struct file_mapper {
    struct span (*map)(const char *path); /* empty on failure */
    void (*unmap)(struct span contents);
};

/* A PDB counts as a file of its module's build. An empty id is that of an ELF file without one. */
bool module_file_has_build_id(struct span image, struct span build_id);

/* Takes a PDB too. Given a mapper, it looks for a module's PDB beside `path`, and then where the
 * linker wrote it. The table of an ELF file points into the image. False without memory. */
bool module_file_read_symbols(struct symbol_table *table, struct span image, struct span path,
                              const struct file_mapper *mapper);

#endif
