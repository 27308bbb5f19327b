/* Chooses the calls, waits, labels and gaps that an exported timeline shows, and puts them on
 * tracks. The profile gets a warning for whatever is left out. For exports, one thread at a
 * time. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_TIMELINE_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_TIMELINE_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/output/exports/nesting.h"
#include "tools/analysis/report/report.h"

/* How much a viewer can cope with. --min-time and --depth override these limits. */
struct timeline_limits {
    uint64_t calls;
    uint32_t levels;
};

/* Waits have no track of their own. They lie inside the calls in which they happened. */
enum track_kind { TRACK_CALLS, TRACK_LABELS, TRACK_GAPS };

struct track {
    uint64_t stack; /* on a track of calls: the fiber, or 0 for the thread's own stack */
    uint32_t thread;
    uint32_t kind;
};

struct timeline {
    struct nesting nesting;    /* already sorted, and ready for nesting_next */
    struct keyed_table tracks; /* the tracks that have slices */
    uint64_t start_ns, end_ns; /* the range of all slices, or 0 if there is none */
};

/* Returns a sentence on why the profile has no timeline, or NULL if it has one. */
const char *timeline_refusal(const struct profile *profile);

/* Returns 0 or an errno value. Call timeline_deinit either way. */
int timeline_init(struct timeline *timeline, struct report *report, struct timeline_limits limits);
void timeline_deinit(struct timeline *timeline);

#endif
