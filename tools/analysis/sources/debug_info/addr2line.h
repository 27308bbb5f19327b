/* Asks llvm-symbolizer or addr2line about DWARF that this system has no library for. They
 * give the line of a function's first instruction. For the readers of lines only. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_ADDR2LINE_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_ADDR2LINE_H

#include "tools/analysis/sources/debug_info/source_lines.h"

/* `base` is the address that the file gives the offset 0. */
enum source_status addr2line_find(const struct source_lookup *lookup, uint64_t base);

#endif
