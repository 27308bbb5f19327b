/* What a path allocated, or spent on one lock or one file. A summary's usage is loaded with it, and
 * report/usage.h adds that of events. */
#ifndef TOOLS_ANALYSIS_MODEL_USAGE_H
#define TOOLS_ANALYSIS_MODEL_USAGE_H

#include "core/format/records.h"
#include "core/format/values.h"
#include "tools/analysis/model/profile.h"

enum { RECORDS_USAGE = RECORDS_ALLOCATIONS | RECORDS_LOCKS | RECORDS_IO };

/* Several may be about the same thing, and then they add up. */
struct profile_usage {
    enum usage_kind kind;
    uint32_t path;       /* PROFILE_NONE outside all traced functions */
    uint32_t function;   /* of USAGE_HEAP_OF_FUNCTION, or a lock's holder; or PROFILE_NONE */
    uint64_t holder_tid; /* during the longest wait, or 0 */
    const char *name;    /* of the lock or file */
    uint64_t count, bytes, ns, longest_ns, live_bytes, peak_bytes;
};

static inline struct profile_usage *profile_usage(const struct profile *profile, size_t *count)
{
    *count = profile->usage.bytes / sizeof(struct profile_usage);
    return (struct profile_usage *)(void *)profile->usage.data;
}

/* Whether any process has one of these RECORDS_ bits. */
bool profile_records(const struct profile *profile, uint64_t bits);

/* Takes all of the record but its row and its holder. Returns false without memory. */
bool profile_add_usage(struct profile *profile, const struct usage_totals_record *record,
                       uint32_t path, uint32_t function);

void usage_add(struct profile_usage *sum, const struct profile_usage *more);

#endif
