/* One trace on its way into the profile, and the steps that take it there, in their order. For the
 * merger. All return false without memory. */
#ifndef TOOLS_ANALYSIS_MERGE_ADDITION_H
#define TOOLS_ANALYSIS_MERGE_ADDITION_H

#include "tools/analysis/merge/merger.h"

struct addition {
    struct merger *merger;
    struct source *source;
    struct tally *tally;
    uint32_t
        *last_rows; /* of the nodes in the tally's tree: among its sums, then in the path table */
    uint32_t *total_rows;      /* of the paths in the totals */
    struct keyed_table shares; /* struct label_share by the index of the labels */
    double unpaid_ticks;
    struct profile_process process;
};

/* Lists the functions and labels, and names those whose records are lost. */
bool addition_list_names(struct addition *addition);

/* Also sets the process's totals. */
bool addition_add_paths(struct addition *addition);

/* For a trace of one process. */
bool addition_add_threads(struct addition *addition);

/* Adds a thread of `addition->process`, whose last_path is a row of the path table for now. */
bool addition_list_thread(struct addition *addition, struct profile_thread thread);

/* A summary does not tell which threads had which labels, so under a selection of labels one row
 * takes the place of all the process's threads. */
void addition_pool_threads(struct addition *addition);

/* Adds `addition->process`. */
bool addition_list_process(struct addition *addition);

/* For a combined summary, takes all the steps after the paths. */
bool addition_add_combined(struct addition *addition);

/* The node where a thread stands at the end of the selection, or PATH_EMPTY. */
uint32_t addition_last_node(const struct addition *addition, const struct thread_tally *thread);

#endif
