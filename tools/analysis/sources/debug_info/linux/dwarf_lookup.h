/* What the readers of lines and of scopes share: finding the queries that a DWARF entry covers, and
 * the names of source files. Only they include it. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_DWARF_LOOKUP_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_LINUX_DWARF_LOOKUP_H

#include <elfutils/libdw.h>

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/sources/debug_info/source_lines.h"

struct lookup {
    struct profile *profile;
    struct source_query *queries;
    size_t count;
    struct buffer *scopes;
    struct keyed_table
        paths; /* the kept form of each file name, by its address, or unit and index */
    bool failed, lacks_split_unit;
};

/* An iterator over the unanswered queries that lie in the address ranges of a unit or a function.
 * The ranges come from the DWARF entry itself, because Clang writes no .debug_aranges. */
struct covered {
    const struct lookup *lookup;
    Dwarf_Die *die;
    ptrdiff_t next_range;
    Dwarf_Addr base, end;
    size_t next_query;
};

struct source_query *covered_next(struct covered *walk);

/* Returns the file that an attribute such as DW_AT_decl_file names, or NULL, and its unit. */
const char *dwarf_file_named_by(Dwarf_Die *die, unsigned name, Dwarf_Die *unit);

/* Returns a copy in the profile. The path is made absolute and resolved, so that a file has one
 * name however the units spell it. */
const char *lookup_keep_path(struct lookup *lookup, Dwarf_Die *unit, const char *file);

/* Returns such a copy for the file in which an entry is declared, or NULL. */
const char *lookup_declaring_file(struct lookup *lookup, Dwarf_Die *die);

#endif
