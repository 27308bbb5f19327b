/* Finds the file that holds a module's symbols or debug information: an ELF file, a PE file or a
 * PDB. It looks only on this machine, never over a network, and accepts only a file with the
 * module's build id. Any thread may call it. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_BINARY_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_BINARY_H

#include <limits.h>

#include "core/objects/symbol_table.h"
#include "tools/analysis/model/profile.h"

/* The files and folders that the user gave with --symbols. */
struct symbol_paths {
    const char *const *paths;
    size_t count;
};

/* An open file that is mapped whole into memory. */
struct binary {
    int descriptor;
    struct span image;
    char path[PATH_MAX];
};

enum binary_need { NEED_NAMES, NEED_LINES, NEED_CODE };

enum binary_status {
    BINARY_FOUND,
    BINARY_NO_BUILD_ID, /* the module has none, so no file can be trusted */
    BINARY_MISSING,
    BINARY_REBUILT,     /* another build stands at the module's path */
    BINARY_STRIPPED,    /* the right build is there, without what is needed */
    BINARY_PDB_MISSING, /* the right build is there, but not the PDB that it names */
    BINARY_PDB_REBUILT, /* another build's PDB stands where the module's should */
    /* The PDB was linked with /DEBUG:FASTLINK. Callers set this; binary_find never returns it. */
    BINARY_PDB_PARTIAL,
};

struct binary_query {
    const struct profile *profile;
    uint32_t module;
    struct symbol_paths paths;
};

/* Returns false unless the path is a readable regular file that is not empty. */
bool binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);

/* Opens a file of the module's build that has what is needed. It tries the user's paths, the module
 * itself, the folders of the traces, /usr/lib/debug/.build-id, and the PDB or .gnu_debuglink that
 * the module names. */
enum binary_status binary_find(struct binary *binary, const struct binary_query *query,
                               enum binary_need need);

/* Reads the functions of a file that binary_find returned for NEED_NAMES. Returns false without
 * memory. */
bool binary_read_symbols(struct symbol_table *table, const struct binary *binary,
                         const struct binary_query *query);

#endif
