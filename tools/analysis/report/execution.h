/* Builds the rows and fields that the views of threads and of processes have in common. For views
 * and formats. */
#ifndef TOOLS_ANALYSIS_REPORT_EXECUTION_H
#define TOOLS_ANALYSIS_REPORT_EXECUTION_H

#include "tools/analysis/report/report.h"

/* Sets the row's calls and times. Nothing calls a thread or a process, so its inclusive and
 * exclusive times are equal. A trace does not say which threads called functions that
 * TRACE_TINY=skip took out, so `any_skipped` marks the count of every row as a lower bound. */
void row_set_totals(struct row *row, const struct profile_totals *totals, bool any_skipped);

/* Makes one row for each process, named after its program. Returns false without memory. */
bool make_process_rows(struct report *report);

/* Whether the process's labels should have its rank. */
bool shows_rank(const struct profile *profile, const struct profile_process *process);

/* Appends "rank N: ", if the process shows its rank. */
void put_rank_prefix(const struct profile *profile, uint32_t process, struct buffer *out);

struct value value_of_rank(const struct profile_process *process);

/* Appends a thread's name and OS id. If the profile has several processes, it names the rank or the
 * process too. */
void put_thread_label(const struct profile *profile, uint32_t index, struct buffer *out);

/* Counts the threads in a range of profile->threads. In a summary, one entry may stand for many
 * threads that have ended. */
uint64_t count_threads(const struct profile *profile, size_t first, size_t count);

/* Returns "exit", "running", "abrupt" or "unknown". */
const char *ending_name(enum profile_ending ending);

/* The fields of a row from make_process_rows. */
extern const struct field PROCESS_FIELDS[], RANK_FIELDS[];
/* The CPU time and the flags of a row that is a thread or a process. */
extern const struct field EXECUTION_FIELDS[];

#endif
