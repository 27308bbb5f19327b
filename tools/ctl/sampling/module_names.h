/* Looks up places in one module: the function that holds each, the functions that were inlined
 * there, and the source line. Only frame_names.c calls it. */
#ifndef TOOLS_CTL_SAMPLING_MODULE_NAMES_H
#define TOOLS_CTL_SAMPLING_MODULE_NAMES_H

#include "tools/analysis/sources/debug_info/source_lines.h"
#include "tools/ctl/sampling/samples.h"

/* Set the first two members, and leave the rest zero. */
struct module_names {
    const struct seen_module *module;
    struct binary_query query;

    struct binary own, debug; /* each is open if its image is not empty */
    struct symbol_table symbols;
    struct symbol_table extents; /* of functions that may have no symbol */
    struct buffer scopes;        /* struct source_scope */
    struct buffer text;
};

/* Reads the module's files, sorts the queries, and answers them as source_lines_find does with
 * scopes. Returns false without memory. */
bool module_names_read(struct module_names *names, struct source_query *queries, size_t count);
void module_names_deinit(struct module_names *names);

/* Returns the function that holds an offset. If none is known, it begins at that offset. Its other
 * symbols are appended to `aliases`, joined by NUL. The result lasts until the next call. */
struct symbol module_names_function(struct module_names *names, uint64_t offset,
                                    struct buffer *aliases);

#endif
