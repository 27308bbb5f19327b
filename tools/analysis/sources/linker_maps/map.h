/* Reads the functions that a linker map lists, whichever linker wrote it. A map can name the
 * functions of a module that has no other symbols. Any thread may call it. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_H

#include "core/objects/symbol_table.h"
#include "tools/analysis/sources/linker_maps/map_text.h"

/* The size of a function whose size the map does not give. It is large enough to hold the call of
 * the entry hook, and small so that it does not cover a neighbour that the map leaves out. */
enum { MAP_ENTRY_BYTES = 32 };

/* A parsed map. Offsets count from where the module is loaded, as in a trace. Text stays in the
 * map's own encoding, except that UTF-16 becomes UTF-8. */
struct map {
    struct symbol_table functions;
    bool is_of_windows;
    bool lists_all;     /* the map lists static functions too */
    bool is_decorated;  /* its names are the symbols as they are, also in 32-bit code */
    struct span module; /* the name of the linked file, perhaps without its extension, or empty */
    uint32_t timestamp; /* the time of the link, or 0 */

    uint64_t code_start, code_end;
    uint64_t text_start, text_bytes; /* the main section of code */

    struct map_lines line_numbers; /* the part of the map that lists line numbers */
    struct buffer segments;        /* private to map_segments.c */
    struct buffer converted;
};

/* MAP_FOREIGN means that the file is not a linker map. */
enum map_status { MAP_OK, MAP_FOREIGN, MAP_NO_MEMORY };

/* Tells whether a file is a map. That is quicker than parsing it with map_init. */
enum map_status map_recognize(struct span contents);

/* Parses a map, which then points into `contents`. Call map_deinit even after a failure. */
enum map_status map_init(struct map *map, struct span contents);
void map_deinit(struct map *map);

/* Like symbol_table_keep, for a text from a map. */
uint32_t map_keep_as_utf8(struct symbol_table *table, struct span text);

/* Calls `visit` for each line number in the map, with the offset of that line's code. */
void map_visit_lines(const struct map *map,
                     void (*visit)(void *context, uint64_t offset, struct span file, uint32_t line),
                     void *context);

#endif
