/* There is no libdw for Windows, so another program reads the DWARF of a Linux module. */
#include "tools/analysis/sources/debug_info/line_readers.h"

enum source_status elf_lines_find(const struct source_lookup *lookup)
{
    return addr2line_find(lookup, 0);
}
