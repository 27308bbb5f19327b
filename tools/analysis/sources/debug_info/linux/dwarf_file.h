/* Opens a file's DWARF for libdw, however its sections are compressed. For the readers of lines and
 * checksums. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_DWARF_FILE_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "tools/analysis/sources/debug_info/binary.h"

struct dwarf_file {
    Elf *elf;
    Dwarf *dwarf;
    struct buffer blocks; /* pointers to the sections that were decompressed here */
};

/* Either way the file needs dwarf_file_deinit. Without memory errno is ENOMEM. */
bool dwarf_file_init(struct dwarf_file *file, const struct binary *binary);
void dwarf_file_deinit(struct dwarf_file *file);

#endif
