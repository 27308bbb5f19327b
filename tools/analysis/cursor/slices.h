/* Replays the traces of a profile once more, and tells what each thread did in each of a number of
 * equal steps of time. The slices of some steps add up to just what loading counts with --from and
 * --to at the edges of those steps. One thread at a time may use a profile, and not while a cursor
 * is open on it. */
#ifndef TOOLS_ANALYSIS_CURSOR_SLICES_H
#define TOOLS_ANALYSIS_CURSOR_SLICES_H

#include "core/replay/net_time.h"
#include "tools/analysis/model/path_index.h"
#include "tools/analysis/model/profile.h"

/* Times count from profile_start_wall_ns. */
struct steps {
    uint64_t from_ns, width_ns;
    uint32_t count;
};

uint32_t step_at(const struct steps *steps, uint64_t ns);

/* The paths as replay has them: before --focus and --exclude, and with processes, labels, and timed
 * and untimed frames kept apart. Each process has a root of its own below PATH_EMPTY. */
struct slice_nodes {
    struct path_index index;
    struct buffer facts; /* a slice_node for each path of the index */
    const bool *kept;    /* by path of the profile; the counts of the others go to stand-ins */
};

struct slice_node {
    uint32_t parent;
    uint32_t process;
    uint32_t path;    /* the path of the profile that has its time, or PROFILE_NONE */
    bool is_call;     /* and not a process or a set of labels */
    bool is_timed;    /* its time is its own, and not its caller's */
    bool is_shown;    /* its function is that of `path`, and was not taken off the paths */
    bool is_stand_in; /* for pruned paths */
    bool is_charged;  /* its time ends up on some path */
};

void slice_nodes_init(struct slice_nodes *nodes, const bool *kept);
void slice_nodes_deinit(struct slice_nodes *nodes);

/* Returns the stand-in for a pruned call, given the node or the stand-in of its caller. A kept
 * caller pays for the hooks of its direct callees, and has the time of its untimed ones. So it gets
 * one stand-in for the outermost timed calls below it, and one for the untimed calls above those.
 * Deeper calls have two more below the first. Returns PATH_EMPTY without memory. */
uint32_t slice_nodes_stand_in(struct slice_nodes *nodes, uint32_t above, bool is_timed);

static inline const struct slice_node *slice_node_at(const struct slice_nodes *nodes, uint32_t node)
{
    return (const struct slice_node *)(const void *)nodes->facts.data + node;
}

/* Whether a node stands in for calls inside the outermost timed ones that were pruned. */
static inline bool slice_node_is_deep(const struct slice_nodes *nodes, uint32_t node)
{
    const struct slice_node *parent = slice_node_at(nodes, slice_node_at(nodes, node)->parent);
    return parent->is_stand_in && parent->is_timed;
}

enum {
    STANDS_AT_EDGE = 1, /* a thread stood on the node when the step ended */
    STANDS_AT_END = 2,  /* a thread's events end there, with its calls still open */
};

/* What replay counted on one node. */
struct slice_part {
    uint32_t node, stands;
    uint64_t calls, ticks, stall_ticks, wait_ticks, spared_shares, value_units;
    struct wait_parts wait_parts;
    uint32_t pruned_function; /* plus 1, if the counts are of a path that is not kept */
};

/* Some of what one thread did in one step. A thread's slices come in the order of their steps. */
struct slice {
    uint32_t thread, step;
    uint32_t root;
    const struct timing *timing; /* with the hooks' mean cost over the whole selection */
    struct hook_costs costs;     /* as they were measured at the time */
    const struct slice_part *parts;
    size_t count;
};

/* Returns false if it runs out of memory. It may add nodes. */
typedef bool slice_visitor(void *context, const struct slice *slice);

/* The profile must have been loaded with `for_cursor`. Traces without a clock are left out. */
bool slices_visit(struct profile *profile, const struct steps *steps, struct slice_nodes *nodes,
                  slice_visitor *visit, void *context, struct profile_error *error);

#endif
