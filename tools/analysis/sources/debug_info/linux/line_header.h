/* Reads the files in the header of a DWARF 5 line table. libdw does not tell their checksums, and
 * in elfutils 0.188 it decodes the whole table to tell a name. For this folder. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_LINE_HEADER_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_LINE_HEADER_H

#include <elfutils/libdw.h>

#include "core/base/cursor.h"

/* A list of directories or of files: DWARF 5, section 6.2.4. */
struct entry_list {
    struct span strings, line_strings;
    struct cursor cursor; /* at the next entry */
    size_t offset_bytes;
    struct cursor format;
    uint64_t field_count, count;
};

/* What is not given is empty. */
struct line_entry {
    struct span name, md5;
    uint64_t directory;
};

/* Returns false if the unit has no such header. */
bool line_header_open(Dwarf_Die *unit, struct entry_list *directories, struct entry_list *files);

/* Check the list's `cursor.failed` afterwards. */
struct line_entry line_header_take(struct entry_list *list);

/* Writes a file's path as dwarf_filesrc would give it. Returns false if it cannot. */
bool line_header_path(Dwarf_Die *unit, uint64_t index, char *path, size_t room);

#endif
