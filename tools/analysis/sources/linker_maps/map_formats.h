/* Declares the reader of each format of linker map, and the helpers that the readers share. To add
 * a format, write its two functions and add a row to FORMATS in map.c. Only map.c and the readers
 * include this header. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_FORMATS_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_FORMATS_H

#include "tools/analysis/sources/linker_maps/map.h"

/* The maps of MSVC, Delphi and C++Builder, and those that lld-link writes for /map. */
bool map_segments_recognize(struct map_lines lines);
void map_segments_read(struct map *map, struct map_lines lines);

/* The maps of GNU ld, gold and Free Pascal. */
bool map_gnu_recognize(struct map_lines lines);
void map_gnu_read(struct map *map, struct map_lines lines);

/* The maps of lld and mold. */
bool map_lld_recognize(struct map_lines lines);
void map_lld_read(struct map *map, struct map_lines lines);

/* Notes that a range of the module holds code. */
void map_add_code(struct map *map, uint64_t offset, uint64_t bytes);

/* Adds a function, unless the name is only an assembler's label. `bytes` is 0 when unknown, and
 * `unit` comes from symbol_table_keep. */
void map_add_function(struct map *map, uint64_t offset, uint64_t bytes, struct span name,
                      uint32_t unit);

/* Returns the name of an object file, without its folder or library. */
struct span map_object_name(struct span path);

/* The state of a reader for GNU ld's or lld's maps. Those list each output section, then its input
 * sections, and under each of them its symbols. To start, set `map` and leave the rest zero. */
struct map_sections {
    struct map *map;
    bool in_code;
    uint64_t start, bytes; /* of the input section */
    struct span name, object;
    struct span symbol; /* the first symbol of the input section */
    bool has_others;    /* the input section also has other symbols */
    size_t entry_bytes; /* the size of the map's entries when the input section began */
};

void map_begin_output(struct map_sections *sections, struct span name, uint64_t offset,
                      uint64_t bytes);
void map_begin_input(struct map_sections *sections, struct span name, uint64_t offset,
                     uint64_t bytes, struct span object);
void map_add_symbol(struct map_sections *sections, struct span name, uint64_t offset,
                    uint64_t bytes);
void map_end_input(struct map_sections *sections);

#endif
