/* Writes the packets that describe a timeline's processes, threads and tracks to Perfetto. For
 * perfetto.c. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_PERFETTO_TRACKS_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_PERFETTO_TRACKS_H

#include "tools/analysis/output/base/format.h"
#include "tools/analysis/output/exports/timeline.h"

enum { PERFETTO_SEQUENCE = 1, PERFETTO_WARNINGS_UUID = 1 };

/* Returns the id by which events refer to one of the timeline's tracks. */
uint64_t perfetto_track_uuid(const struct timeline *timeline, const struct profile *profile,
                             uint32_t track);

void perfetto_put_tracks(const struct timeline *timeline, const struct profile *profile,
                         struct output *output);

/* Describes the track that shows the warnings, whose id is PERFETTO_WARNINGS_UUID. */
void perfetto_put_warnings_track(const struct timeline *timeline, const struct profile *profile,
                                 struct output *output);

#endif
