/* Adds up the allocations, waits for locks and I/O of a profile's events. For views and formats. */
#ifndef TOOLS_ANALYSIS_REPORT_VALUES_USAGE_H
#define TOOLS_ANALYSIS_REPORT_VALUES_USAGE_H

#include "tools/analysis/model/usage.h"
#include "tools/analysis/report/report.h"

/* Completes profile->usage, unless that has been done. The profile must have been loaded with
 * `for_usage`. Returns false without memory, or with report->refusal set. */
bool report_read_usage(struct report *report);

/* Refuses the report unless some process has the RECORDS_ bit, and warns of what is missing. */
bool report_check_usage(struct report *report, unsigned bit);

/* What was allocated on each path and below it, followed by the same for each function. The result
 * lives as long as the profile, and is NULL without memory. Its peaks are not valid. */
const struct profile_usage *inclusive_allocations(struct profile *profile);

/* The part of that for a row of functions or of paths, or NULL if allocations are not known. */
const struct profile_usage *row_allocations(const struct report *report, const struct row *row);

/* `inclusive_allocations` and `inclusive_allocated_bytes`. */
extern const struct field INCLUSIVE_ALLOCATION_FIELDS[];

#endif
