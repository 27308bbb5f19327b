/* Collects the totals chunks of one trace, which a summary has in the place of events. One thread
 * at a time may use a `struct totals`. */
#ifndef TOOLS_ANALYSIS_READ_TOTALS_H
#define TOOLS_ANALYSIS_READ_TOTALS_H

#include "core/format/records.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/model/profile.h"

/* Paths and folded functions are held as profile_paths, in which `function` and `labels` are still
 * the trace's own ids. `parent` is an index in `paths`. */
struct totals {
    bool keeps_durations;
    bool exist;
    bool has_lost_rows; /* some paths are lost, so later ones cannot find their parents */
    bool has_untimed_calls;
    struct process_totals_record process;
    struct keyed_table threads; /* struct thread_totals_record by id */
    struct packed_array paths;  /* struct profile_path */
    size_t path_count;
    /* A profile_path for each function on folded paths. */
    struct buffer folded;
    struct buffer usage; /* the records, as in a chunk */
    uint64_t raw_ns;     /* of all paths */
};

void totals_init(struct totals *totals);
void totals_deinit(struct totals *totals);

/* Frees the paths. Call it once they are in a profile. */
void totals_drop_rows(struct totals *totals);

bool totals_take(uint16_t kind);

/* Adds the records of an uncompressed payload, up to the first that is malformed. */
enum decoder_status totals_add_all(struct totals *totals, enum chunk_kind kind,
                                   struct span payload);

/* If the file has only uncertainties, this turns one that was read as margins into margins. */
void totals_complete_margins(const struct totals *totals, struct margins *margins);

/* Works out the paths' inclusive times, which the file does not store. Call it once. Returns false
 * without memory. */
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
