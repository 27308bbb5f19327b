/* The readers of files and lines that differ by system: only Linux has libdw, and only Windows has
 * DbgHelp. For source_lines.c only. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_NATIVE_LINES_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_NATIVE_LINES_H

#include "tools/analysis/sources/debug_info/source_lines.h"

/* The queries are sorted by offset. */
enum source_status elf_lines_find(const struct source_lookup *lookup);
enum source_status pdb_lines_find(const struct source_lookup *lookup);

#endif
