/* Copies out of a linker map what it says about the traced functions of one module: the symbols
 * that the trace lacks, and source files and lines. The copy is in UTF-8, and stays valid after the
 * map is closed. Only the symbolizer and this folder use it. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_NAMES_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_NAMES_H

#include "tools/analysis/sources/linker_maps/map_fit.h"

struct map_source {
    uint64_t start; /* the function's offset */
    uint32_t function;
    uint32_t line;    /* 0 when unknown */
    const char *file; /* NULL when unknown; kept by the profile */

    uint64_t line_offset; /* this field and the next are valid only while the map is read */
    struct span file_in_map;
};

/* All zero is an empty set of names. */
struct map_names {
    struct symbol_table symbols; /* at the offsets that the profile has */
    struct map_source *sources;
    size_t source_count;
};

/* Returns false without memory. Call map_names_deinit in either case. */
bool map_names_init(struct map_names *names, const struct map *map, const struct map_fit *fit,
                    struct profile *profile, uint32_t module);
void map_names_deinit(struct map_names *names);

#endif
