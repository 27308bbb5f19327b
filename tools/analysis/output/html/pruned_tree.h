/* Cuts the call tree down to its costliest paths, so that it fits in a page. The time of a pruned
 * path is kept with its nearest kept caller, so every node's inclusive time stays exact. For
 * html/. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_PRUNED_TREE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_PRUNED_TREE_H

#include "tools/analysis/output/html/data.h"

struct kept_path {
    uint32_t parent, function; /* both are PROFILE_NONE in the root */
    uint32_t pruned_paths;
    uint64_t calls[2];
    struct times exclusive[2];
    uint32_t path; /* in the profile, or PROFILE_NONE for the root */
};

/* A node has two shares of figures: those of its own path, and those of the pruned paths below it.
 * A "slot" is the number of one share of one node. */
enum { SHARE_OWN, SHARE_PRUNED, SHARES };

struct pruned_tree {
    struct kept_path *nodes; /* parents come first, and the root stands for the whole profile */
    size_t count;
    uint32_t *slots; /* for each path of the profile: its node times SHARES, plus its share */
};

/* Keeps at most `limit` of the report's rows, which must be paths. Returns false without memory.
 * Call pruned_tree_deinit either way. */
bool pruned_tree_init(struct pruned_tree *tree, const struct report *report, size_t limit);
void pruned_tree_deinit(struct pruned_tree *tree);

/* Writes the member "tree". */
void put_pruned_tree(struct page_data *data, size_t limit);

#endif
