/* Collects the figures of paths so that equal paths merge, and lays them out as a profile has them.
 * One thread at a time. */
#ifndef TOOLS_ANALYSIS_MODEL_PATH_TABLE_H
#define TOOLS_ANALYSIS_MODEL_PATH_TABLE_H

#include "tools/analysis/model/path_index.h"
#include "tools/analysis/model/profile.h"

/* Its rows are named by the nodes of `index`, so PATH_EMPTY is the parent of roots. As in any path
 * tree, roots with labels hang from a node for those, which is no path. */
struct path_table {
    struct path_index index;
    struct packed_array rows;            /* struct profile_path */
    uint32_t last_function, last_labels; /* the highest of any row */
    bool keeps_index; /* so that it can still be searched once the rows are laid out */
};

void path_table_init(struct path_table *table);
void path_table_deinit(struct path_table *table);

/* Adds the figures of `path` to the row for its function under `parent`, and returns that row.
 * Roots with different `labels` stay apart. PATH_EMPTY without memory, or when the index is full.
 */
uint32_t path_table_add(struct path_table *table, uint32_t parent, const struct profile_path *path);

/* Gives a row the own time of a callee that is left out. False without memory. */
bool path_table_absorb(struct path_table *table, uint32_t row, const struct profile_path *callee);

/* Marks a row and its callers as open. False without memory. */
bool path_table_mark_open(struct path_table *table, uint32_t row);

/* Moves the rows to a profile that has no paths, depth first, with siblings in the order of their
 * labels and functions. Returns the index that each row got, for the caller to free. NULL without
 * memory. */
uint32_t *path_table_install(struct path_table *table, struct profile *profile);

/* Adds the figures of `more`, and a copy of its durations. False without memory. */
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
}

#endif
