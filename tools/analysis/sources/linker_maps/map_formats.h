/* The readers of each layout of map, and what they share. For map.c and those readers. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_FORMATS_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_FORMATS_H

#include "tools/analysis/sources/linker_maps/map.h"

/* MSVC's, lld-link's /map, Delphi's and C++Builder's. */
bool map_segments_recognize(struct map_lines lines);
void map_segments_read(struct map *map, struct map_lines lines);

/* GNU ld's and gold's. */
bool map_gnu_recognize(struct map_lines lines);
void map_gnu_read(struct map *map, struct map_lines lines);

bool map_lld_recognize(struct map_lines lines);
void map_lld_read(struct map *map, struct map_lines lines);

void map_add_code(struct map *map, uint64_t offset, uint64_t bytes);

/* `bytes` is 0 when unknown, and `unit` is from symbol_table_keep. Labels are passed over. */
void map_add_function(struct map *map, uint64_t offset, uint64_t bytes, struct span name,
                      uint32_t unit);

/* The name of an object file, without its folder or library. */
struct span map_object_name(struct span path);

/* GNU ld and lld list each output section, then its input sections, each with its symbols.
 * All zero but for `map` is the start. */
struct map_sections {
    struct map *map;
    bool in_code;
    uint64_t start, bytes; /* of the input section */
    struct span name, object;
    struct span symbol; /* its first */
    bool has_others;    /* symbols that differ from that */
    size_t entry_bytes; /* of the map's functions, before it */
};

void map_begin_output(struct map_sections *sections, struct span name, uint64_t offset,
                      uint64_t bytes);
void map_begin_input(struct map_sections *sections, struct span name, uint64_t offset,
                     uint64_t bytes, struct span object);
void map_add_symbol(struct map_sections *sections, struct span name, uint64_t offset,
                    uint64_t bytes);
void map_end_input(struct map_sections *sections);

#endif
