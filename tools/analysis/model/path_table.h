/* Builds the paths of a profile. It collects figures in rows so that equal paths merge, and then
 * hands the rows to the profile in depth-first order. One thread at a time may use a table. */
#ifndef TOOLS_ANALYSIS_MODEL_PATH_TABLE_H
#define TOOLS_ANALYSIS_MODEL_PATH_TABLE_H

#include "tools/analysis/model/path_index.h"
#include "tools/analysis/model/profile.h"

/* A row has the number of its path in `index`, where a frame is the index of a function plus 1.
 * PATH_EMPTY is the parent of the roots. As in a path tree, roots with labels hang from a row that
 * stands for those labels, and which does not become a path. */
struct path_table {
    struct path_index index;
    struct packed_array rows; /* struct profile_path */
    bool keeps_index;         /* the index can still be searched after path_table_install */
};

void path_table_init(struct path_table *table);
void path_table_deinit(struct path_table *table);

/* Adds the figures of `path` to the row for its function under the row `parent`, and returns that
 * row. Roots with different `labels` stay apart. Returns PATH_EMPTY without memory, or if the index
 * is full. */
uint32_t path_table_add(struct path_table *table, uint32_t parent, const struct profile_path *path);

/* Adds to a row the exclusive time of a callee that is left out. Returns false without memory. */
bool path_table_absorb(struct path_table *table, uint32_t row, const struct profile_path *callee);

/* Marks a row and its callers as open. Returns false without memory. */
bool path_table_mark_open(struct path_table *table, uint32_t row);

/* Moves the rows to a profile that has no paths yet. They are ordered depth first, with siblings in
 * the order of their labels and functions. Returns an array with the index that each row got, which
 * the caller frees, or NULL without memory. */
uint32_t *path_table_install(struct path_table *table, struct profile *profile);

/* Adds the figures and the durations of `more`, which keeps its own. Returns false without
 * memory. */
bool path_add_figures(struct profile_path *sum, const struct profile_path *more);

void path_free_durations(const struct profile_path *path);
void path_rows_deinit(struct packed_array *rows);

static inline void add_totals(struct profile_totals *sum, struct profile_totals more)
{
    sum->calls += more.calls;
    sum->untimed_calls += more.untimed_calls;
    sum->raw_ns += more.raw_ns;
    sum->net_ns += more.net_ns;
    sum->waiting_ns += more.waiting_ns;
    wait_parts_add(&sum->waiting_parts, more.waiting_parts);
    margins_add(&sum->margins, more.margins);
}

/* What a path adds to the totals of its process. A root brings the margins of its whole tree. */
static inline struct profile_totals totals_of_path(const struct profile_path *path, bool is_root)
{
    struct profile_totals totals = totals_of(path->calls, path->untimed_calls, &path->exclusive);
    totals.margins = is_root ? path->inclusive.margins : (struct margins){0};
    return totals;
}

#endif
