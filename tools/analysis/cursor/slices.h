/* Tells what each thread of a profile did in each of a number of equal steps of time. The slices of
 * some steps add up to just what loading counts with --from and --to at the edges of those steps.
 * They come from an event cursor, on its thread. */
#ifndef TOOLS_ANALYSIS_CURSOR_SLICES_H
#define TOOLS_ANALYSIS_CURSOR_SLICES_H

#include "core/replay/net_time.h"
#include "tools/analysis/cursor/row_lookup.h"
#include "tools/analysis/replay/digest/digest.h"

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

/* Turns the slices of traces into those of their profile. The caller fills in the first four
 * members, and leaves the rest zero. */
struct slicing {
    struct steps steps;
    struct slice_nodes *nodes;
    slice_visitor *visit;
    void *context;

    /* The rest is the event cursor's. */
    const struct profile *profile;
    const struct loaded_trace *trace;
    const struct tally *tally;
    struct row_lookup *rows;
    struct buffer known, unknown;
    uint32_t spills; /* how often the tally had been spilled when `known` was filled */
    uint32_t root;
};

/* The next slices are of this trace, which is replayed into the tally. Returns false without
 * memory. */
bool slicing_begin(struct slicing *slicing, const struct loaded_trace *trace,
                   const struct tally *tally);

/* Serves as `on_slice` of a pass, with the slicing as its context. */
bool slicing_add(void *context, struct trace_slice *slice);

void slicing_deinit(struct slicing *slicing);

#endif
