/* The functions that a linker's map lists, whichever linker wrote it. Any thread. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_H

#include "core/objects/symbol_table.h"
#include "tools/analysis/sources/linker_maps/map_text.h"

/* A function whose size a map does not give has this one, so that it never takes in a neighbour
 * that the map leaves out. Its call of the entry hook lies within. */
enum { MAP_ENTRY_BYTES = 32 };

/* Offsets are those of a trace. Text is in the map's own encoding, unless that is UTF-16. */
struct map {
    struct symbol_table functions;
    bool is_of_windows;
    bool lists_all;     /* static functions too */
    struct span module; /* the name of the linked file, perhaps without its extension, or empty */
    uint32_t timestamp; /* of the link, or 0 */

    uint64_t code_start, code_end;
    uint64_t text_start, text_bytes; /* of the main section of code */

    struct map_lines line_numbers; /* the part of the text that has them */
    struct buffer segments;        /* for map_segments.c */
    struct buffer converted;
};

enum map_status { MAP_OK, MAP_FOREIGN, MAP_NO_MEMORY };

/* Quicker than map_init. */
enum map_status map_recognize(struct span contents);

/* The map points into `contents`. Either way it needs map_deinit. */
enum map_status map_init(struct map *map, struct span contents);
void map_deinit(struct map *map);

/* Calls `visit` for each line number in the map, with the offset of that line's code. */
void map_visit_lines(const struct map *map,
                     void (*visit)(void *context, uint64_t offset, struct span file, uint32_t line),
                     void *context);

#endif
