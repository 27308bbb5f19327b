/* Collects the figures of paths so that equal paths merge, and lays them out as a profile has them.
 * One thread at a time. */
#ifndef TOOLS_ANALYZE_READER_PATH_TABLE_H
#define TOOLS_ANALYZE_READER_PATH_TABLE_H

#include "core/path_tree.h"
#include "tools/analyze/reader/profile.h"

/* Its rows are named by the nodes of `index`, so PATH_EMPTY is the parent of roots. */
struct path_table {
    struct path_tree index;
    struct buffer rows;
};

bool path_table_init(struct path_table *table);
void path_table_deinit(struct path_table *table);

/* Adds the figures of `path` to the row for its function under `parent`, and returns that row.
 * PATH_EMPTY without memory. */
uint32_t path_table_add(struct path_table *table, uint32_t parent, const struct profile_path *path);

struct profile_path *path_table_row(const struct path_table *table, uint32_t row);

/* Replaces the profile's paths: depth first, with siblings in the order of their functions. Returns
 * the index that each row got, for the caller to free. NULL without memory, with nothing changed.
 */
uint32_t *path_table_install(const struct path_table *table, struct profile *profile);

#endif
