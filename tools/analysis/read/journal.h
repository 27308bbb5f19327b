/* Copies chunks out of a live file's journal, which the process may be overwriting. Any thread. */
#ifndef TOOLS_ANALYSIS_READ_JOURNAL_H
#define TOOLS_ANALYSIS_READ_JOURNAL_H

#include "tools/analysis/read/live_file.h"

enum journal_status { JOURNAL_COPIED, JOURNAL_OVERTAKEN, JOURNAL_DAMAGED };

/* These append to `chunks` only on success. Lack of memory shows there. */

enum journal_status journal_copy_from(const struct live_file *live, uint64_t position,
                                      struct buffer *chunks);

/* Stores after which time the copy has every event. */
enum journal_status journal_copy_all(const struct live_file *live, struct buffer *chunks,
                                     uint64_t *lost_ticks);

#endif
