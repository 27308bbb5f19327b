/* What the totals chunks of one trace say. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_TOTALS_H
#define TOOLS_ANALYSIS_READ_TOTALS_H

#include "core/format/records.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/model/profile.h"

struct totals {
    bool keeps_durations;
    bool exist;
    bool has_lost_rows; /* so later paths cannot find their parents */
    struct process_totals_record process;
    struct keyed_table threads; /* struct thread_totals_record by id */
    struct packed_array paths;  /* struct profile_path */
    size_t path_count;
    struct buffer folded;
    uint64_t raw_ns; /* of all paths */
};

void totals_init(struct totals *totals);
void totals_deinit(struct totals *totals);

/* Frees the paths, once they are in a profile. */
void totals_drop_rows(struct totals *totals);

bool totals_take(uint16_t kind);

/* Adds the records of a plain payload, up to the first that is malformed. */
enum decoder_status totals_add_all(struct totals *totals, enum chunk_kind kind,
                                   struct span payload);

/* Works out the paths' inclusive times. Call it once. False without memory. */
bool totals_add_up(struct totals *totals);

static inline struct profile_path totals_path(const struct totals *totals, size_t index)
{
    struct profile_path path;
    packed_array_get(&totals->paths, index, &path);
    return path;
}

static inline struct profile_path *totals_folded(const struct totals *totals, size_t *count)
{
    *count = totals->folded.bytes / sizeof(struct profile_path);
    return (struct profile_path *)(void *)totals->folded.data;
}

#endif
