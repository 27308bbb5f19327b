/* The single calls, waits, labels and gaps that a timeline shows, on their tracks. What it leaves
 * out becomes warnings of the profile. For exports, one thread at a time. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_TIMELINE_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_TIMELINE_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/output/exports/nesting.h"
#include "tools/analysis/report/report.h"

/* What a viewer copes with. --min-time and --depth override them. */
struct timeline_limits {
    uint64_t calls;
    uint32_t levels;
};

/* Waits lie inside the calls in which they happened. */
enum track_kind { TRACK_CALLS, TRACK_LABELS, TRACK_GAPS };

struct track {
    uint64_t stack; /* of calls: 0 for the thread's own, or a fiber */
    uint32_t thread;
    uint32_t kind;
};

struct timeline {
    struct nesting nesting;    /* sorted, for nesting_next */
    struct keyed_table tracks; /* those that have slices */
    uint64_t start_ns, end_ns; /* of all slices, or 0 */
};

/* Why the profile has no timeline, or NULL. */
const char *timeline_refusal(const struct profile *profile);

/* Returns 0 or an errno value. Either way the timeline needs timeline_deinit. */
int timeline_init(struct timeline *timeline, struct report *report, struct timeline_limits limits);
void timeline_deinit(struct timeline *timeline);

#endif
