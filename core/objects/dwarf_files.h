/* Finds a module's debug information wherever the build has put it: in the module or in a file of
 * its own, compressed or not, shared by dwz, or split into .dwo files or a .dwp package. A file of
 * another build is never used. Any thread may call it. */
#ifndef CORE_OBJECTS_DWARF_FILES_H
#define CORE_OBJECTS_DWARF_FILES_H

#include "core/objects/dwarf.h"
#include "core/objects/module_file.h"

/* Looks for a stripped ELF module's debug file where GDB does, by the build id and by
 * .gnu_debuglink. The result is empty if there is none, and otherwise the caller unmaps it. `found`
 * gets its path, and may be NULL. */
struct span dwarf_files_map_separate(struct span image, struct span path,
                                     const struct file_mapper *mapper, struct buffer *found);

/* Fills all of `out` from a stream of zstd or zlib, or returns false. */
typedef bool dwarf_unpacker(bool is_zstd, struct span packed, void *out, size_t bytes);

struct dwarf_visitor {
    const struct file_mapper *mapper;
    dwarf_unpacker *unpack;
    void (*visit)(void *context, struct dwarf_unit *unit);
    void *context;
};

/* Visits each unit that may have code. */
void dwarf_files_visit(struct span image, struct span path, const struct dwarf_visitor *visitor);

#endif
