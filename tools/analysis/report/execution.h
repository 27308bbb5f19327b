/* What the views of threads and of processes share. For views and formats. */
#ifndef TOOLS_ANALYSIS_REPORT_EXECUTION_H
#define TOOLS_ANALYSIS_REPORT_EXECUTION_H

#include "tools/analysis/report/report.h"

/* Nothing calls a thread or a process, so its inclusive and exclusive times are the same. A trace
 * does not say which threads went on calling skipped functions, so that marks every count. */
void row_set_totals(struct row *row, const struct profile_totals *totals, bool any_skipped);

/* Makes one row for each process, named after its program. False without memory. */
bool make_process_rows(struct report *report);

/* Appends a thread's name and OS id, and the process when there are several. */
void put_thread_label(const struct profile *profile, uint32_t index, struct buffer *out);

/* Of these entries in the profile, where one may stand for many threads that ended. */
uint64_t count_threads(const struct profile *profile, size_t first, size_t count);

/* "exit", "running", "abrupt" or "unknown". */
const char *ending_name(enum profile_ending ending);

/* The fields of a row from make_process_rows. */
extern const struct field PROCESS_FIELDS[];
/* CPU time and marks, of a thread or a process. */
extern const struct field EXECUTION_FIELDS[];

#endif
