/* Turns a report's paths into a tree with the costs that folded, speedscope, pprof and callgrind
 * write. If a path is left out, its time goes to its nearest caller, and the profile gets a
 * warning. For exports. */
#ifndef TOOLS_ANALYSIS_OUTPUT_EXPORTS_CALL_TREE_H
#define TOOLS_ANALYSIS_OUTPUT_EXPORTS_CALL_TREE_H

#include "tools/analysis/output/base/format.h"

/* The depth limit for formats that write each path's whole stack. Their size grows with the square
 * of the depth. */
enum { SPELLED_OUT_LEVELS = 10000 };

enum measure { MEASURE_CALLS, MEASURE_WALL, MEASURE_RUNNING, MEASURE_COUNT };

/* Indexed by enum measure. The times are nanoseconds, net or raw as the selection says. If it
 * weighs bytes, they are the allocations, their bytes, and the bytes that are still live. */
struct costs {
    uint64_t of[MEASURE_COUNT];
};

struct call_node {
    uint32_t parent; /* PROFILE_NONE for a root */
    uint32_t function, depth, labels;
    struct costs own;
    struct costs whole; /* `own`, plus `whole` of each child */
};

struct call_tree {
    struct packed_array nodes; /* in depth-first order; see NODE_AT */
    size_t count;
    struct costs total;
    enum measure time; /* MEASURE_WALL, or MEASURE_RUNNING under --running */

    uint32_t *functions; /* the functions in the tree, in the order of their first nodes */
    size_t function_count;
    /* For each function of the profile, its index in `functions` or PROFILE_NONE. */
    uint32_t *places;
};

/* Points to a copy of a node, which lasts to the end of the enclosing block. */
#define NODE_AT(tree, index)                                                                       \
    ((struct call_node *)packed_array_get(&(tree)->nodes, index, &(struct call_node){0}))

/* `levels` limits the depth if the user gave no --depth, and 0 means no limit. Without memory, it
 * returns false and makes the output fail. Call call_tree_deinit either way. */
bool call_tree_init(struct call_tree *tree, struct report *report, uint32_t levels,
                    struct output *output);
void call_tree_deinit(struct call_tree *tree);

/* Returns a name such as "net wall time". */
const char *call_tree_time_name(const struct report *report, enum measure time);

void costs_add(struct costs *sum, const struct costs *costs);

#endif
