/* Names any place in a Windows module's code from the module's linker map, as samples need it. The
 * rest of this folder deals with the starts of functions. One thread at a time. */
#ifndef TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_PLACES_H
#define TOOLS_ANALYSIS_SOURCES_LINKER_MAPS_MAP_PLACES_H

#include "core/objects/pe/pe.h"
#include "tools/analysis/sources/debug_info/source_lines.h"

/* Looks for the map among the user's paths and beside the module, whose file is `pe`. If one fits,
 * it fills the empty table `functions` as pe_sweep_functions would leave it, and answers the
 * queries of `lookup` that it has lines for. A map of another build gets a warning in the profile.
 * Returns false without memory. */
bool map_places_read(const struct binary_query *module, const struct pe *pe,
                     struct symbol_table *functions, const struct source_lookup *lookup);

#endif
