/* Finds the source file and line of the functions at given offsets of one module, from DWARF or a
 * PDB. Only sources/ and the readers in this folder call it. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_SOURCE_LINES_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_SOURCE_LINES_H

#include "tools/analysis/sources/debug_info/binary.h"

struct source_query {
    uint64_t offset;
    uint32_t function; /* the caller's own index, since the queries get sorted */
    uint32_t line;     /* 0 when unknown */
    const char *file;  /* NULL when unknown; kept by the profile */
    uint32_t scope;    /* the innermost, or 0 */
    /* The last line of `file` that has code of the function, or 0. Only on request. */
    uint32_t last_line;
    bool is_constructor; /* set by the caller */
};

/* A function's machine code, or a copy of a function that was inlined into another scope. Scopes
 * are known by their index plus 1. The profile keeps their texts. */
struct source_scope {
    uint32_t caller;              /* 0 for the machine function */
    const char *name;             /* a symbol, if the debug information has one */
    const char *file, *call_file; /* where it is declared and where it was inlined, or NULL */
    uint32_t line, call_line;
};

struct source_lookup {
    const struct binary *binary;
    struct profile *profile;
    struct source_query *queries;
    size_t count;
    /* If this is not NULL, the queries are about single instructions. Each gets the line of its
     * instruction, and a reader that knows about inlining appends their source_scope here. */
    struct buffer *scopes;
    bool wants_last_lines;
};

enum source_status {
    SOURCE_OK,
    SOURCE_NONE, /* the file was read, but it answers no query */
    SOURCE_UNREADABLE,
    SOURCE_NO_MEMORY,
    SOURCE_NO_DWARF_READER,
    SOURCE_NO_TEMPORARY_FILE,
};

/* Sorts the queries by offset, and fills in the file and line of those that it can answer. */
enum source_status source_lines_find(const struct source_lookup *lookup);

void source_lines_sort(struct source_query *queries, size_t count);

/* Returns the index of the first sorted query at or after an offset, or `count` if there is
 * none. */
size_t source_lines_first_from(const struct source_query *queries, size_t count, uint64_t offset);

/* Stores a reader's answer to a query. `file` may be spelled as the compiler had it, since
 * backslashes and dots are tidied here. Returns false without memory. */
bool source_lines_answer(const struct source_lookup *lookup, size_t query, struct span file,
                         uint64_t line);

/* Notes that the function of an answered query has code on a line, if that is in its own file.
 * The lines must come in the order of their code.
 * Returns false without memory. */
bool source_lines_extend(struct source_query *query, struct span file, uint64_t line);

#endif
