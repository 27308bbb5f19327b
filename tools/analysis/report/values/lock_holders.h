/* Names the holder of a lock that was waited for. For views and tables. */
#ifndef TOOLS_ANALYSIS_REPORT_VALUES_LOCK_HOLDERS_H
#define TOOLS_ANALYSIS_REPORT_VALUES_LOCK_HOLDERS_H

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/report/values/usage.h"

/* `lock`, `holder`, `holder_tid` and `holder_thread` of row->usage, which may be NULL. */
extern const struct field LOCK_FIELDS[];

/* Appends words such as ", held by audit on worker [12]", or nothing if no holder is known. */
void put_lock_holder(struct report *report, const struct profile_usage *wait, struct buffer *out);

/* Gives each of the report's rows the longest wait for a lock inside its call, as row->usage.
 * Returns false without memory, or with report->refusal set. */
bool report_find_lock_waits(struct report *report,
                            const struct profile_span *(*call_of)(const struct report *,
                                                                  const struct row *));

#endif
