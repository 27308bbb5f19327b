/* What the totals chunks of one trace say. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_TOTALS_H
#define TOOLS_ANALYSIS_READ_TOTALS_H

#include "core/format/records.h"
#include "core/replay/histogram.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/base/packed_array.h"

/* The records below have given up their histograms to `durations`. */

struct total_path {
    struct path_totals_record record; /* with the labels of its root */
    struct times_record inclusive;    /* once totals_add_up has been called */
    struct histogram durations;
};

struct total_folded {
    struct folded_totals_record record;
    struct histogram durations;
};

struct totals {
    bool keeps_durations;
    bool exist;
    bool has_lost_rows; /* so later paths cannot find their parents */
    struct process_totals_record process;
    struct keyed_table threads; /* struct thread_totals_record by id */
    struct packed_array paths;  /* struct total_path */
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

_Static_assert(sizeof(struct total_path) <= PACKED_MAX_ITEM_BYTES, "it fits in a packed array");

static inline struct total_path totals_path(const struct totals *totals, size_t index)
{
    struct total_path path;
    packed_array_get(&totals->paths, index, &path);
    return path;
}

static inline struct total_folded *totals_folded(const struct totals *totals, size_t *count)
{
    *count = totals->folded.bytes / sizeof(struct total_folded);
    return (struct total_folded *)(void *)totals->folded.data;
}

#endif
