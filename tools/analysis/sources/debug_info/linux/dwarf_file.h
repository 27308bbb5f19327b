/* Opens a file's DWARF with libdw, whichever way its sections are compressed. Only the readers of
 * lines and checksums in this folder call it. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_DWARF_FILE_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "tools/analysis/sources/debug_info/binary.h"

struct dwarf_file {
    Elf *elf;
    Dwarf *dwarf;
    struct buffer blocks; /* pointers to the sections that were decompressed here */
};

/* Call dwarf_file_deinit even after a failure. If memory ran out, errno is ENOMEM. */
bool dwarf_file_init(struct dwarf_file *file, const struct binary *binary);
void dwarf_file_deinit(struct dwarf_file *file);

#endif
