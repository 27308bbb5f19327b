#include "tools/analysis/sources/native_lines.h"
#include "tools/analysis/sources/symbolizer.h"

enum source_status elf_lines_find(const struct source_lookup *lookup)
{
    return symbolizer_find(lookup, 0);
}
