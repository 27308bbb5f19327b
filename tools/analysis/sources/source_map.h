/* Applies the OLD=NEW rules of --source-map, which tell where source files have moved since the
 * build. Only symbolizer.c calls it. */
#ifndef TOOLS_ANALYSIS_SOURCES_SOURCE_MAP_H
#define TOOLS_ANALYSIS_SOURCES_SOURCE_MAP_H

#include "core/base/buffer.h"

/* Writes the file's new path to `path`, which must be empty. Of the rules whose OLD is a folder of
 * `file`, the longest applies. Returns false if no rule applies. */
bool source_map_apply(const char *const *maps, size_t count, const char *file, struct buffer *path);

#endif
