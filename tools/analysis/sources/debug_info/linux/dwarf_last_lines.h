/* Finds where the source of a function ends, from the line table of its unit. Only elf_lines.c
 * calls it. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_DWARF_LAST_LINES_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_DWARF_LAST_LINES_H

#include <elfutils/libdw.h>

#include "tools/analysis/sources/debug_info/source_lines.h"

/* Sets `last_line` of the queries that have a line. Returns false without memory. */
bool dwarf_find_last_lines(Dwarf *dwarf, const struct source_lookup *lookup);

#endif
