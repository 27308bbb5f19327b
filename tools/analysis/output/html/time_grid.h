/* Cuts the run into equal stretches of time, called buckets, and records how long each kept path
 * ran in each. From these the page adds up whatever range the user selects. The grid's size is
 * bounded, however long the run is and however many paths it has. For html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_TIME_GRID_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_TIME_GRID_H

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/output/html/pruned_tree.h"

/* The width is a round number, and `from_ns` is a multiple of it. */
struct buckets {
    uint64_t from_ns, width_ns;
    size_t count;
};

/* Cuts a span into pieces at the edges of buckets. Set `buckets` and `span`, leave the rest zero,
 * and call next_piece until it returns false. */
struct pieces {
    const struct buckets *buckets;
    const struct profile_span *span;
    bool started;
    size_t bucket;
    uint64_t ns;      /* the length of this piece */
    uint64_t done_ns; /* the length of all pieces so far */
};

bool next_piece(struct pieces *pieces);

struct time_grid {
    const struct profile *profile;
    struct buckets buckets;
    struct pruned_tree tree;
    struct grid_cell *cells; /* indexed by bucket, and then by the tree's slot */
    bool has_fibers;         /* some call was switched out, and is spread evenly over its span */
    uint64_t misplaced_ns;   /* how far the buckets' sums are from the profile's exclusive times */
};

/* Returns false without memory. Call time_grid_deinit either way. */
bool time_grid_init(struct time_grid *grid, const struct report *report, uint64_t from_ns,
                    uint64_t to_ns);
void time_grid_deinit(struct time_grid *grid);

void time_grid_add(struct time_grid *grid, const struct profile_span *span);

/* Call this after the last span has been added. */
void time_grid_finish(struct time_grid *grid);

/* Writes the grid as members of the timeline's object. Paths with little time in a bucket are
 * pruned from that bucket until about `limit` cells remain. The pruning cannot be undone. */
void put_time_grid(struct page_data *data, struct time_grid *grid, size_t limit);

#endif
