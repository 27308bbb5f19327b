/* Reads the file of a program or library without regard to its format, ELF or PE: which build it
 * is, and which functions it has. The runtime and the tools share it, so that they name functions
 * alike. Any thread may call it. */
#ifndef CORE_OBJECTS_MODULE_FILE_H
#define CORE_OBJECTS_MODULE_FILE_H

#include "core/objects/pe/pe.h"

/* core/ makes no OS calls, so the caller says how to map a whole file into memory. */
struct file_mapper {
    struct span (*map)(const char *path); /* empty on failure */
    void (*unmap)(struct span contents);
};

/* A PDB has the build id of its module. An empty `build_id` matches an ELF file that has none. */
bool module_file_has_build_id(struct span image, struct span build_id);

/* Looks for a Windows module's PDB first beside `path`, and then where the linker wrote it. The
 * result is empty if there is none, and otherwise the caller unmaps it. */
struct span module_file_map_pdb(struct span image, struct span path,
                                const struct file_mapper *mapper, bool *lacks_memory);

/* Reads the functions of a module or of a PDB. Given a mapper, it also reads a Windows module's
 * PDB. The table of an ELF file points into the
 * image. Returns false without memory. */
bool module_file_read_symbols(struct symbol_table *table, struct span image, struct span path,
                              const struct file_mapper *mapper);

#endif
