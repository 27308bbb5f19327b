/* Where a source file is now, by the OLD=NEW of --source-map. For symbolizer.c only. */
#ifndef TOOLS_ANALYSIS_SOURCES_SOURCE_MAP_H
#define TOOLS_ANALYSIS_SOURCES_SOURCE_MAP_H

#include "core/base/buffer.h"

/* Fills the empty `path` by the map whose OLD is the longest run of whole components at the start
 * of `file`. False if there is none. */
bool source_map_apply(const char *const *maps, size_t count, const char *file, struct buffer *path);

#endif
