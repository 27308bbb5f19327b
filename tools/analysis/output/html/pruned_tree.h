/* The heaviest call paths, with the time of all others below their nearest kept caller, so that
 * every node's inclusive time stays exact. For html/ only. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_PRUNED_TREE_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_PRUNED_TREE_H

#include "tools/analysis/output/html/data.h"

struct kept_path {
    uint32_t parent, function; /* PROFILE_NONE in the root */
    uint32_t pruned_paths;
    uint64_t calls[2];
    struct times exclusive[2];
};

/* A node has two shares: its own path, and the pruned paths below it. A slot names one of them. */
enum { SHARE_OWN, SHARE_PRUNED, SHARES };

struct pruned_tree {
    struct kept_path *nodes; /* parents first, from a root that stands for the whole profile */
    size_t count;
    uint32_t *slots; /* by path of the profile: SHARES times its node, plus its share */
};

/* Keeps at most `limit` of the report's rows, which are paths. False without memory. Either way the
 * tree needs pruned_tree_deinit. */
bool pruned_tree_init(struct pruned_tree *tree, const struct report *report, size_t limit);
void pruned_tree_deinit(struct pruned_tree *tree);

/* The member "tree". */
void put_pruned_tree(struct page_data *data, size_t limit);

#endif
