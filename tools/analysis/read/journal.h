/* Copies chunks out of the journal of a live file, which core/format/live.h describes. The process
 * may be overwriting the journal meanwhile. Any thread may call these. */
#ifndef TOOLS_ANALYSIS_READ_JOURNAL_H
#define TOOLS_ANALYSIS_READ_JOURNAL_H

#include "tools/analysis/read/live_file.h"

/* JOURNAL_OVERTAKEN means that the process overwrote what was being copied, so another try may
 * succeed. */
enum journal_status { JOURNAL_COPIED, JOURNAL_OVERTAKEN, JOURNAL_DAMAGED };

/* These append to `chunks` only on success. A lack of memory shows in chunks->failed. */

enum journal_status journal_copy_from(const struct live_file *live, uint64_t position,
                                      struct buffer *chunks);

/* `lost_ticks` gets the time after which the copy has every event. */
enum journal_status journal_copy_all(const struct live_file *live, struct buffer *chunks,
                                     uint64_t *lost_ticks);

#endif
