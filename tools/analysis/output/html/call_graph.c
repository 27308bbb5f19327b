#include "tools/analysis/output/html/call_graph.h"

#include <stdlib.h>

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/output/html/pruning.h"
#include "tools/analysis/views/neighbours.h"

/* A pair of caller and callee. */
struct edge {
    uint32_t caller, callee;
    struct row as_caller; /* the caller's row in --callers of the callee */
    struct row as_callee; /* the callee's row in --callees of the caller */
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
    edge->caller = caller;
    edge->callee = path->function;
    if (caller != PROFILE_NONE) {
        traversal->replaced[index] = traversal->outgoing[caller];
        traversal->outgoing[caller] = (uint32_t)(edge - edges) + 1;
    }
    uint32_t way_here = traversal->outgoing[path->function];
    bool calls_itself = caller == path->function;
    neighbour_add_path(&edge->as_caller, traversal->profile, path, way_here != 0);
    neighbour_add_path(&edge->as_callee, traversal->profile, path, calls_itself);
    if (way_here && !calls_itself)
        neighbour_lead_back(&edges[way_here - 1].as_callee, path);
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
    return weight_of(report, &edge->as_caller.inclusive) +
           weight_of(report, &edge->as_callee.inclusive);
}

/* The page shows no exclusive time of a neighbour. */
static void put_neighbour(struct page_data *data, const struct row *row)
{
    struct row shown = *row;
    shown.exclusive = (struct times){0};
    shown.sampled = data->report->profile->is_sampled;
    data_row_items(data, &shown);
}

static void put_edges(struct page_data *data, const struct keyed_table *edges, const bool *kept)
{
    data_open(data, "edges", "[");
    for (size_t i = 0; i < edges->count; i++) {
        const struct edge *edge = keyed_table_item(edges, i);
        if (!kept[i]) {
            data->functions[edge->callee].pruned_callers++;
            if (edge->caller != PROFILE_NONE)
                data->functions[edge->caller].pruned_callees++;
            continue;
        }
        data_function(data, NULL, edge->caller);
        data_function(data, NULL, edge->callee);
        put_neighbour(data, &edge->as_caller);
        put_neighbour(data, &edge->as_callee);
    }
    data_close(data, "]");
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
    if (kept)
        put_edges(data, &edges, kept);
    free(kept);
    free(weights);
    keyed_table_deinit(&edges);
}
