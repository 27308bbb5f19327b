/* What a linker map says of the traced functions of one module: the symbols that the trace lacks,
 * and files and lines. It outlasts the map, and its text is UTF-8. For symbols/ only. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_NAMES_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_NAMES_H

#include "tools/analysis/sources/linker_maps/map_fit.h"

struct map_source {
    uint64_t start; /* of the function */
    uint32_t function;
    uint32_t line;    /* 0 when unknown */
    const char *file; /* NULL when unknown; kept by the profile */

    uint64_t line_offset; /* these two last only while the map is read */
    struct span file_in_map;
};

/* All zero is empty. */
struct map_names {
    struct symbol_table symbols; /* at the offsets that the profile has */
    struct map_source *sources;
    size_t source_count;
};

/* False without memory. Either way it needs map_names_deinit. */
bool map_names_init(struct map_names *names, const struct map *map, const struct map_fit *fit,
                    struct profile *profile, uint32_t module);
void map_names_deinit(struct map_names *names);

#endif
