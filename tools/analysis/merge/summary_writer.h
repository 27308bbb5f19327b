/* Writes a profile as a combined summary: a trace that has only totals, for any number of
 * processes. One thread at a time may use a profile. */
#ifndef TOOLS_ANALYSIS_MERGE_SUMMARY_WRITER_H
#define TOOLS_ANALYSIS_MERGE_SUMMARY_WRITER_H

#include "tools/analysis/model/profile.h"

/* Appends all that the profile holds, so that the summary merges with other traces to the same
 * figures. The profile should have been loaded with `durations` and `labels_apart`. A failure shows
 * in out->failed. */
void profile_write_summary(const struct profile *profile, struct buffer *out);

#endif
