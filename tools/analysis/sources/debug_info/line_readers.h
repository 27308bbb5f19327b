/* The readers of source files and lines, one for each format of debug information. Each takes
 * queries that are sorted by offset. Only source_lines.c calls them. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINE_READERS_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINE_READERS_H

#include "tools/analysis/sources/debug_info/source_lines.h"

/* Reads the DWARF of an ELF file: with libdw on Linux, and with addr2line_find on Windows. */
enum source_status elf_lines_find(const struct source_lookup *lookup);

/* Reads a PDB. It gives the line of a function's first instruction. */
enum source_status pdb_lines_find(const struct source_lookup *lookup);

/* Runs llvm-symbolizer or addr2line on DWARF that libdw cannot read, such as that of a MinGW
 * program. It gives the line of a function's first instruction. `base` is the address that the
 * debug information has for offset 0. */
enum source_status addr2line_find(const struct source_lookup *lookup, uint64_t base);

#endif
