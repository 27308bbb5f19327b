/* Finds the functions, inlined or not, that hold the queried instructions of a compilation unit.
 * Only elf_lines.c calls it. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_DWARF_SCOPES_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_DWARF_SCOPES_H

#include "tools/analysis/sources/debug_info/linux/dwarf_lookup.h"

void dwarf_scopes_find(struct lookup *lookup, Dwarf_Die *unit);

#endif
