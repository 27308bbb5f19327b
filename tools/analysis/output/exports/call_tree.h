/* A report's paths with the costs that exports of totals write. The time of a path that is left out
 * stays with its nearest caller, and the profile gets a warning that says so. For exports. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_CALL_TREE_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_CALL_TREE_H

#include "tools/analysis/output/base/format.h"

/* A format that spells out each path's whole stack grows with the square of the depth. */
enum { SPELLED_OUT_LEVELS = 10000 };

enum measure { MEASURE_CALLS, MEASURE_WALL, MEASURE_RUNNING, MEASURE_COUNT };

/* A number of calls, and nanoseconds that are net or raw as selected. */
struct costs {
    uint64_t of[MEASURE_COUNT];
};

struct call_node {
    uint32_t parent; /* PROFILE_NONE for a root */
    uint32_t function, depth, labels;
    struct costs own;
    struct costs whole; /* its own and its children's whole ones */
};

struct call_tree {
    struct packed_array nodes; /* depth first; see NODE_AT */
    size_t count;
    struct costs total;
    enum measure time; /* the one that was selected */

    uint32_t *functions; /* those in the tree, in the order of their first node */
    size_t function_count;
    uint32_t *places; /* of each function of the profile in that list, or PROFILE_NONE */
};

/* Points to a copy of a node, which lasts to the end of the enclosing block. */
#define NODE_AT(tree, index)                                                                       \
    ((struct call_node *)packed_array_get(&(tree)->nodes, index, &(struct call_node){0}))

/* `levels` stands in for --depth when the user gave none, and is 0 for all. False without memory,
 * which shows in the output too. Either way the tree needs call_tree_deinit. */
bool call_tree_init(struct call_tree *tree, struct report *report, uint32_t levels,
                    struct output *output);
void call_tree_deinit(struct call_tree *tree);

/* Such as "net wall time". */
const char *call_tree_time_name(const struct report *report, enum measure time);

void costs_add(struct costs *sum, const struct costs *costs);

#endif
