/* Reads from DWARF or a PDB where the functions at given offsets are defined. For symbols/ only. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_SOURCE_LINES_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_SOURCE_LINES_H

#include "tools/analysis/sources/debug_info/binary.h"

struct source_query {
    uint64_t offset;
    uint32_t function; /* the caller's, to know the query again */
    uint32_t line;     /* 0 when unknown */
    const char *file;  /* NULL when unknown; kept by the profile */
};

struct source_lookup {
    const struct binary *binary;
    struct profile *profile;
    struct source_query *queries;
    size_t count;
};

enum source_status {
    SOURCE_OK,
    SOURCE_NONE, /* it was read, and answers no query */
    SOURCE_UNREADABLE,
    SOURCE_NO_MEMORY,
    SOURCE_NO_DWARF_READER,
    SOURCE_NO_TEMPORARY_FILE,
};

/* Sorts the queries by offset and answers those it can. */
enum source_status source_lines_find(const struct source_lookup *lookup);

/* The first of the sorted queries at or after an offset, or `count`. */
size_t source_lines_first_from(const struct source_query *queries, size_t count, uint64_t offset);

/* For readers that give a path as the compiler spelled it, which this tidies. False without
 * memory. */
bool source_lines_answer(const struct source_lookup *lookup, size_t query, struct span file,
                         uint64_t line);

#endif
