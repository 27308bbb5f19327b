#include "tools/analysis/sources/debug_info/addr2line.h"
#include "tools/analysis/sources/debug_info/native_lines.h"

enum source_status elf_lines_find(const struct source_lookup *lookup)
{
    return addr2line_find(lookup, 0);
}
