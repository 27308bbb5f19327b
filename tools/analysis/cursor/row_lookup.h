/* Finds the row that loading gave to a path, from the node that the path has in a later pass. A
 * pass builds a tree of its own, with the ids of its trace. Only the event cursor uses this. */
#ifndef TOOLS_ANALYSIS_CURSOR_ROW_LOOKUP_H
#define TOOLS_ANALYSIS_CURSOR_ROW_LOOKUP_H

#include "tools/analysis/merge/load_state.h"

struct row_lookup {
    const struct load_state *state;

    /* The rows by their functions alone, if the profile keeps labels apart. A call that a window
     * cuts may have begun under labels that have no paths in the profile, and is then found here.
     */
    struct path_index unlabelled;
    uint32_t *row_of_unlabelled;

    struct buffer places; /* the answers so far, by node. `failed` means that memory ran out */
    uint32_t spills;      /* how often the tally had been spilled when they were found */
};

/* Returns false without memory. Call row_lookup_deinit either way. */
bool row_lookup_init(struct row_lookup *lookup, const struct load_state *state);
void row_lookup_deinit(struct row_lookup *lookup);

/* Forgets the answers, before the nodes of another tally are looked up. */
void row_lookup_restart(struct row_lookup *lookup);

/* `node` is in the tree of `tally`, which is replaying `trace`. Returns PATH_EMPTY if the path has
 * no row, and without memory. */
uint32_t row_lookup_find(struct row_lookup *lookup, const struct loaded_trace *trace,
                         const struct tally *tally, uint32_t node);

#endif
