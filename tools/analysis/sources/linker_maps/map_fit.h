/* Judges whether a linker map belongs to the traced build of a module. A map has no build id, so
 * the evidence is whether the traced functions lie where the map has functions, and the module's
 * file if that still exists. Only this folder calls it. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_FIT_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_FIT_H

#include "core/objects/pe/pe.h"
#include "tools/analysis/sources/debug_info/binary.h"
#include "tools/analysis/sources/linker_maps/map.h"

/* Facts about the traced build that a map also states. Each is 0 when unknown. */
struct map_build {
    uint64_t timestamp, text_start, text_bytes;
};

/* Some hooks record an address shortly after a function's start. That distance is the lead. */
struct map_fit {
    const char *refusal; /* why it does not fit, or NULL */
    const char *doubt;   /* what speaks against a map that fits, or NULL */
    size_t found;        /* how many of the module's traced functions the map has */
    uint64_t lead_bytes; /* the most common lead */
    /* the shortest lead, which differs if a module has several kinds of hook */
    uint64_t least_lead_bytes;
    bool is_confirmed; /* the module's file or build id agrees with the map */
};

struct map_build map_build_read(const struct binary_query *query);
struct map_build map_build_of_pe(const struct pe *pe);

/* Compares only what both state, and sets `doubt` or `is_confirmed` if that tells anything. */
struct map_fit map_fit_to_build(const struct map *map, struct map_build build);

/* `is_named` says that the map has the module's name. A map with another name needs stronger
 * evidence. */
struct map_fit map_fit_judge(const struct map *map, const struct profile *profile, uint32_t module,
                             struct map_build build, bool is_named);

/* Finds the function whose entry hook records `offset`. In doubt it returns false, and never gives
 * a neighbour of that function. */
bool map_fit_find(const struct map *map, const struct map_fit *fit, uint64_t offset,
                  struct symbol *function, struct buffer *aliases);

#endif
