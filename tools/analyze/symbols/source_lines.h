/* Reads from DWARF where the functions at given offsets are defined. For symbols/ only. */
#ifndef TOOLS_ANALYZE_SYMBOLS_SOURCE_LINES_H
#define TOOLS_ANALYZE_SYMBOLS_SOURCE_LINES_H

#include "tools/analyze/symbols/binary.h"

struct source_query {
    uint64_t offset;
    uint32_t function; /* the caller's, to know the query again */
    uint32_t line;     /* 0 when unknown */
    const char *file;  /* NULL when unknown; kept by the profile */
};

enum source_status { SOURCE_OK, SOURCE_UNREADABLE, SOURCE_NO_MEMORY };

/* Sorts the queries by offset and answers those it can. It reads only the compilation units that
 * hold one of them. */
enum source_status source_lines_find(const struct binary *binary, struct profile *profile,
                                     struct source_query *queries, size_t count);

#endif
