#include "tools/analysis/output/html/call_graph.h"

#include <stdlib.h>

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/output/html/pruning.h"

/* A pair of caller and callee. Its times are counted as in --callers and --callees, so they add up
 * under recursion. */
struct edge {
    uint32_t caller, callee;
    uint64_t calls;
    struct untimed_bound untimed;
    struct times as_caller; /* time counts for the caller of the callee's outermost frame */
    struct times as_callee; /* time counts for the callee of the caller's innermost frame */
};

/* The state of one pass over the paths. Edges are numbered from 1 here, so that 0 means none. */
struct traversal {
    const struct profile *profile;
    struct keyed_table *edges;
    uint32_t *outgoing; /* by function: the edge that leaves its innermost open frame */
    uint32_t *replaced; /* by path: what `outgoing` held for the caller before this path */
};

static uint32_t caller_of(const struct profile *profile, uint32_t path)
{
    uint32_t parent = PATH_AT(profile, path)->parent;
    return parent == PROFILE_NONE ? PROFILE_NONE : PATH_AT(profile, parent)->function;
}

static bool enter_path(struct traversal *traversal, uint32_t index)
{
    const struct profile_path *path = PATH_AT(traversal->profile, index);
    uint32_t caller = caller_of(traversal->profile, index), key[] = {caller, path->function};
    struct edge *edge = keyed_table_put(traversal->edges, (struct span){key, sizeof key});
    if (!edge)
        return false;
    struct edge *edges = keyed_table_item(traversal->edges, 0);
    struct times times = path->inclusive;
    edge->caller = caller;
    edge->callee = path->function;
    edge->calls += path->calls;
    untimed_bound_add(&edge->untimed, path->untimed);
    times_add(&edge->as_callee, &times);
    if (caller != PROFILE_NONE) {
        traversal->replaced[index] = traversal->outgoing[caller];
        traversal->outgoing[caller] = (uint32_t)(edge - edges) + 1;
    }
    uint32_t way_here = traversal->outgoing[path->function];
    if (way_here)
        times_add(&edges[way_here - 1].as_callee,
                  &(struct times){.raw_ns = -times.raw_ns,
                                  .net_ns = -times.net_ns,
                                  .waiting_ns = -times.waiting_ns,
                                  .waiting_parts = {-times.waiting_parts.blocked,
                                                    -times.waiting_parts.preempted,
                                                    -times.waiting_parts.kernel}});
    else
        times_add(&edge->as_caller, &times);
    return true;
}

static bool add_up_edges(struct keyed_table *edges, const struct profile *profile)
{
    struct traversal traversal = {
        .profile = profile,
        .edges = edges,
        .outgoing = calloc(profile->function_count + 1, sizeof *traversal.outgoing),
        .replaced = calloc(profile->path_count + 1, sizeof *traversal.replaced),
    };
    bool added = traversal.outgoing && traversal.replaced;
    for (uint32_t i = 0, last = PROFILE_NONE; added && i < profile->path_count; last = i++) {
        for (; last != PATH_AT(profile, i)->parent; last = PATH_AT(profile, last)->parent)
            if (caller_of(profile, last) != PROFILE_NONE)
                traversal.outgoing[caller_of(profile, last)] = traversal.replaced[last];
        added = enter_path(&traversal, i);
    }
    free(traversal.outgoing);
    free(traversal.replaced);
    return added;
}

static double weight_of_edge(const struct report *report, const struct edge *edge)
{
    return weight_of(report, &edge->as_caller) + weight_of(report, &edge->as_callee);
}

void put_call_graph(struct page_data *data, size_t limit)
{
    struct keyed_table edges = KEYED_TABLE_OF(struct edge);
    data->json.failed |= !add_up_edges(&edges, data->report->profile);
    double *weights = data_allocate(data, edges.count, sizeof *weights);
    for (size_t i = 0; weights && i < edges.count; i++)
        weights[i] = weight_of_edge(data->report, keyed_table_item(&edges, i));
    bool *kept = weights ? keep_heaviest(weights, edges.count, limit) : NULL;
    data->json.failed |= !kept;

    data_integer(data, "prunedEdges", edges.count > limit ? edges.count - limit : 0);
    data_open(data, "edges", "[");
    for (size_t i = 0; kept && i < edges.count; i++) {
        const struct edge *edge = keyed_table_item(&edges, i);
        if (kept[i]) {
            data_function(data, NULL, edge->caller);
            data_function(data, NULL, edge->callee);
            data_cost(data, edge->calls, &edge->as_caller, edge->untimed);
            data_cost(data, edge->calls, &edge->as_callee, edge->untimed);
        }
    }
    data_close(data, "]");
    free(kept);
    free(weights);
    keyed_table_deinit(&edges);
}
