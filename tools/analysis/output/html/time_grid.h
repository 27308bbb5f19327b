/* The time of each kept path in equal stretches of the run, from which the page adds up any range
 * of them. Its size follows neither the length of the run nor the number of paths. For html/ only.
 */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIME_GRID_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIME_GRID_H

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/output/html/pruned_tree.h"

/* Buckets of a round width that start at a multiple of it. */
struct buckets {
    uint64_t from_ns, width_ns;
    size_t count;
};

/* Cuts a span at the edges of buckets. Set `buckets` and `span`, then call next_piece. */
struct pieces {
    const struct buckets *buckets;
    const struct profile_span *span;
    bool started;
    size_t bucket;
    uint64_t ns;      /* of this piece */
    uint64_t done_ns; /* of all pieces so far */
};

bool next_piece(struct pieces *pieces);

struct time_grid {
    const struct profile *profile;
    struct buckets buckets;
    struct pruned_tree tree;
    struct grid_cell *cells; /* by bucket, then by slot of the tree */
    bool has_fibers;         /* a call that was switched out is spread evenly over its span */
    uint64_t misplaced_ns;   /* how far the buckets' sums are from the profile's exclusive times */
};

/* False without memory. Either way the grid needs time_grid_deinit. */
bool time_grid_init(struct time_grid *grid, const struct report *report, uint64_t from_ns,
                    uint64_t to_ns);
void time_grid_deinit(struct time_grid *grid);

void time_grid_add(struct time_grid *grid, const struct profile_span *span);

/* Follows the last span. */
void time_grid_finish(struct time_grid *grid);

/* Members of the timeline. Paths that are light within a bucket are pruned there, for good, until
 * about `limit` cells remain. */
void put_time_grid(struct page_data *data, struct time_grid *grid, size_t limit);

#endif
