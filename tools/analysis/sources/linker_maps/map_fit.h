/* Judges whether a linker map is of a module's build. A map has no build id, so that goes by where
 * the traced functions lie, and by the module's file if it is still there. For symbols/ only. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_FIT_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_FIT_H

#include "tools/analysis/sources/debug_info/binary.h"
#include "tools/analysis/sources/linker_maps/map.h"

/* What the traced build says of itself. Each is 0 when unknown. */
struct map_build {
    uint64_t timestamp, text_start, text_bytes;
};

struct map_fit {
    const char *refusal;       /* why it does not fit, or NULL */
    const char *doubt;         /* what speaks against a map that fits, or NULL */
    size_t found;              /* how many of the module's functions it has */
    uint64_t lead_bytes;       /* from a function's start to the offset that the trace has */
    uint64_t least_lead_bytes; /* the same, in a module with more than one kind of hook */
    bool is_confirmed;         /* by the module's file or build id */
};

struct map_build map_build_read(const struct binary_query *query);

/* `is_named` says that the map has the module's name, or it takes more to convince. */
struct map_fit map_fit_judge(const struct map *map, const struct profile *profile, uint32_t module,
                             struct map_build build, bool is_named);

/* The function that a trace means by `offset`, and never a neighbour of it. */
bool map_fit_find(const struct map *map, const struct map_fit *fit, uint64_t offset,
                  struct symbol *function, struct buffer *aliases);

#endif
