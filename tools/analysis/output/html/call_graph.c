#include "tools/analysis/output/html/call_graph.h"

#include <stdlib.h>

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/output/html/pruning.h"

/* The times are those of --callers and --callees, which add up under recursion. */
struct edge {
    uint32_t caller, callee;
    uint64_t calls;
    struct times as_caller; /* a moment belongs to the caller of the callee's outermost frame */
    struct times as_callee; /* and to the callee of the caller's innermost frame */
};

/* Edges are numbered from 1 here, and 0 is none. */
struct survey {
    const struct profile *profile;
    struct keyed_table *edges;
    uint32_t *way_on;   /* by function: the edge that leads on from its innermost frame */
    uint32_t *replaced; /* by path: its caller's way on before it */
};

static uint32_t caller_of(const struct profile *profile, uint32_t path)
{
    uint32_t parent = PATH_AT(profile, path)->parent;
    return parent == PROFILE_NONE ? PROFILE_NONE : PATH_AT(profile, parent)->function;
}

static bool enter_path(struct survey *survey, uint32_t index)
{
    const struct profile_path *path = PATH_AT(survey->profile, index);
    uint32_t caller = caller_of(survey->profile, index), key[] = {caller, path->function};
    struct edge *edge = keyed_table_put(survey->edges, (struct span){key, sizeof key});
    if (!edge)
        return false;
    struct edge *edges = keyed_table_item(survey->edges, 0);
    struct times times = path->inclusive;
    edge->caller = caller;
    edge->callee = path->function;
    edge->calls += path->calls;
    times_add(&edge->as_callee, &times);
    if (caller != PROFILE_NONE) {
        survey->replaced[index] = survey->way_on[caller];
        survey->way_on[caller] = (uint32_t)(edge - edges) + 1;
    }
    uint32_t way_here = survey->way_on[path->function];
    if (way_here)
        times_add(&edges[way_here - 1].as_callee,
                  &(struct times){-times.raw_ns, -times.net_ns, -times.waiting_ns, 0});
    else
        times_add(&edge->as_caller, &times);
    return true;
}

static bool add_up_edges(struct keyed_table *edges, const struct profile *profile)
{
    struct survey survey = {
        .profile = profile,
        .edges = edges,
        .way_on = calloc(profile->function_count + 1, sizeof *survey.way_on),
        .replaced = calloc(profile->path_count + 1, sizeof *survey.replaced),
    };
    bool added = survey.way_on && survey.replaced;
    for (uint32_t i = 0, last = PROFILE_NONE; added && i < profile->path_count; last = i++) {
        for (; last != PATH_AT(profile, i)->parent; last = PATH_AT(profile, last)->parent)
            if (caller_of(profile, last) != PROFILE_NONE)
                survey.way_on[caller_of(profile, last)] = survey.replaced[last];
        added = enter_path(&survey, i);
    }
    free(survey.way_on);
    free(survey.replaced);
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
            data_cost(data, edge->calls, &edge->as_caller);
            data_cost(data, edge->calls, &edge->as_callee);
        }
    }
    data_close(data, "]");
    free(kept);
    free(weights);
    keyed_table_deinit(&edges);
}
