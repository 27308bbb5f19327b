#include "tools/analysis/cursor/slices.h"

#include "core/base/arithmetic.h"
#include "tools/analysis/cursor/pass.h"
#include "tools/analysis/cursor/row_lookup.h"
#include "tools/analysis/model/failure.h"

/* The frame of a timed stand-in. No function has it. */
enum { STAND_IN_FRAME = LIMIT_ID * 2 + 2 };

/* What is known about a node of the tally's tree. */
struct known_node {
    uint32_t node;            /* among the slice nodes */
    uint32_t pruned_function; /* as in a slice_part */
    uint64_t slice;           /* the latest one that took its figures */
};

struct slicing {
    struct replay_slicer slicer; /* first, because the callbacks get a pointer to it */
    struct profile *profile;
    const struct steps *steps;
    struct slice_nodes *nodes;
    slice_visitor *visit;
    void *context;
    uint64_t earliest_ns;
    struct row_lookup rows;
    struct buffer parts;
    uint64_t slice_count;

    /* The trace that is being read. */
    struct loaded_trace *trace;
    struct pass pass;
    struct buffer known;
    uint32_t spills; /* how often the tally had been spilled when `known` was filled */
    uint32_t root, step;
};

uint32_t step_at(const struct steps *steps, uint64_t ns)
{
    uint64_t step = less(ns, steps->from_ns) / steps->width_ns;
    return step < steps->count ? (uint32_t)step : steps->count - 1;
}

void slice_nodes_init(struct slice_nodes *nodes, const bool *kept)
{
    *nodes = (struct slice_nodes){.kept = kept};
    path_index_init(&nodes->index);
    buffer_put(&nodes->facts, &(struct slice_node){.path = PROFILE_NONE},
               sizeof(struct slice_node));
}

void slice_nodes_deinit(struct slice_nodes *nodes)
{
    path_index_deinit(&nodes->index);
    buffer_deinit(&nodes->facts);
}

/* Finds or adds the child of `node.parent` that has this frame. */
static uint32_t slice_nodes_put(struct slice_nodes *nodes, uint32_t frame, struct slice_node node)
{
    uint32_t child = path_index_child(&nodes->index, node.parent, frame);
    if (child == nodes->facts.bytes / sizeof node)
        buffer_put(&nodes->facts, &node, sizeof node);
    return nodes->facts.failed ? PATH_EMPTY : child;
}

uint32_t slice_nodes_stand_in(struct slice_nodes *nodes, uint32_t above, bool is_timed)
{
    const struct slice_node *parent = slice_node_at(nodes, above);
    if (parent->is_stand_in && (!parent->is_timed || slice_node_is_deep(nodes, above))) {
        above = parent->parent;
        parent = slice_node_at(nodes, above);
    }
    return slice_nodes_put(nodes, STAND_IN_FRAME + !is_timed,
                           (struct slice_node){above, parent->process, PROFILE_NONE,
                                               .is_call = true, .is_timed = is_timed,
                                               .is_stand_in = true,
                                               .is_charged = is_timed || parent->is_charged});
}

static struct known_node add_node(struct slicing *slicing, uint32_t index, uint32_t parent)
{
    const struct load_state *state = slicing->profile->load_state;
    const struct tally *tally = &slicing->pass.tally;
    const struct path_node *found = &tally->tree.nodes[index];
    struct slice_node node = {parent, slicing->trace->process, .path = PROFILE_NONE};
    if (!path_node_labels(found)) {
        uint32_t row = row_lookup_find(&slicing->rows, slicing->trace, tally, index);
        node.path = state->path_of_row[row];
        node.is_call = true;
        node.is_timed = path_node_is_timed(found);
        node.is_shown = node.path != PROFILE_NONE &&
                        !state->is_removed[path_index_key(&state->rows, row).frame - 1];
        node.is_charged = node.is_timed ? node.path != PROFILE_NONE
                                        : slice_node_at(slicing->nodes, parent)->is_charged;
    }
    if (node.path != PROFILE_NONE && !slicing->nodes->kept[node.path])
        return (struct known_node){slice_nodes_stand_in(slicing->nodes, parent, node.is_timed),
                                   PATH_AT(slicing->profile, node.path)->function + 1, 0};
    return (struct known_node){.node = slice_nodes_put(slicing->nodes, found->frame, node)};
}

/* Gives each node of the tally's tree its slice node. Returns NULL without memory. */
static struct known_node *know_nodes(struct slicing *slicing)
{
    const struct tally *tally = &slicing->pass.tally;
    struct buffer *known = &slicing->known;
    if (slicing->spills != tally->spills)
        known->bytes = 0;
    slicing->spills = tally->spills;
    for (size_t i = known->bytes / sizeof(struct known_node); i < tally->tree.count; i++) {
        const struct known_node *earlier = (const void *)known->data;
        struct known_node next =
            i ? add_node(slicing, (uint32_t)i, earlier[tally->tree.nodes[i].parent].node)
              : (struct known_node){.node = slicing->root};
        buffer_put(known, &next, sizeof next);
        if (next.node == PATH_EMPTY || known->failed || slicing->rows.places.failed)
            return NULL;
    }
    return (struct known_node *)(void *)known->data;
}

/* Moves the figures of a node out of the tree. */
static void take_part(struct slicing *slicing, uint32_t index, struct known_node known)
{
    struct path_node *own = &slicing->pass.tally.tree.nodes[index];
    struct path_details *details = &slicing->pass.tally.tree.details[index];
    if (!own->calls && !own->ticks && !details->spared_shares && !details->value_units &&
        !known.pruned_function)
        return;
    struct slice_part part = {known.node,
                              0,
                              own->calls,
                              own->ticks,
                              details->stall_ticks,
                              details->wait_ticks,
                              details->spared_shares,
                              details->value_units,
                              details->wait_parts,
                              known.pruned_function};
    buffer_put(&slicing->parts, &part, sizeof part);
    own->calls = own->ticks = 0;
    *details =
        (struct path_details){.depth = details->depth, .outermost_timed = details->outermost_timed};
}

static bool end_slice(struct slicing *slicing, const struct replay_run *run, uint32_t stands)
{
    struct known_node *known = know_nodes(slicing);
    if (!known)
        return false;
    const struct path_tree *tree = &slicing->pass.tally.tree;
    struct buffer *visited = &slicing->slicer.visited, *parts = &slicing->parts;
    uint64_t number = ++slicing->slice_count;
    for (size_t i = 0; i < visited->bytes / sizeof(uint32_t); i++) {
        for (uint32_t at = ((const uint32_t *)(void *)visited->data)[i]; known[at].slice != number;
             at = tree->nodes[at].parent) {
            known[at].slice = number;
            take_part(slicing, at, known[at]);
        }
    }
    if (stands && tree->details[run->node].depth &&
        filter_takes(&slicing->trace->filter, run->thread, run->labels))
        buffer_put(parts, &(struct slice_part){known[run->node].node, .stands = stands},
                   sizeof(struct slice_part));
    struct slice slice = {pass_thread_index(slicing->profile, slicing->trace, run->thread),
                          slicing->step,
                          slicing->root,
                          &slicing->trace->timing,
                          slicing->slicer.costs,
                          (const void *)parts->data,
                          parts->bytes / sizeof(struct slice_part)};
    visited->bytes = parts->bytes = 0;
    return !parts->failed && (!slice.count || slicing->visit(slicing->context, &slice));
}

static uint64_t ticks_at_end_of(const struct slicing *slicing, uint32_t step)
{
    const struct catalog *catalog = &slicing->trace->file.catalog;
    const struct steps *steps = slicing->steps;
    uint64_t zero_ns = catalog->first_clock.wall_ns ? slicing->earliest_ns : 0;
    if (step + 1 == steps->count)
        return UINT64_MAX;
    return catalog_ticks_at(catalog, zero_ns + steps->from_ns + (step + 1) * steps->width_ns);
}

static void find_step(struct slicing *slicing, uint64_t ticks)
{
    const struct catalog *catalog = &slicing->trace->file.catalog;
    uint64_t offset_ns = less(catalog->first_clock.wall_ns, slicing->earliest_ns);
    slicing->step = step_at(slicing->steps, offset_ns + catalog_ns_until(catalog, ticks));
    while ((slicing->slicer.end_ticks = ticks_at_end_of(slicing, slicing->step)) <= ticks &&
           slicing->step + 1 < slicing->steps->count)
        slicing->step++;
}

static bool cut(struct replay_slicer *slicer, const struct replay_run *run, bool is_start)
{
    struct slicing *slicing = (struct slicing *)slicer;
    bool ok = is_start || end_slice(slicing, run, STANDS_AT_EDGE);
    find_step(slicing, run->end_ticks);
    return ok;
}

static bool end_run(void *slicing, const struct replay_run *run)
{
    return end_slice(slicing, run, 0);
}

static bool note_last_stands(struct slicing *slicing)
{
    const struct keyed_table *threads = &slicing->pass.tally.threads;
    for (size_t i = 0; i < threads->count; i++) {
        const struct thread_tally *thread = keyed_table_item(threads, i);
        find_step(slicing, thread->last_run.end_ticks);
        if (thread->stands_in_window && !end_slice(slicing, &thread->last_run, STANDS_AT_END))
            return false;
    }
    return true;
}

static bool slice_trace(struct slicing *slicing, struct loaded_trace *trace,
                        struct profile_error *error)
{
    slicing->trace = trace;
    slicing->known.bytes = 0;
    slicing->root =
        slice_nodes_put(slicing->nodes, path_frame_of_labels(trace->process + 1),
                        (struct slice_node){.process = trace->process, .path = PROFILE_NONE});
    row_lookup_restart(&slicing->rows);
    bool ok = pass_init(&slicing->pass, trace, &trace->filter, NULL, error);
    if (ok) {
        pass_use_slicer(&slicing->pass, &slicing->slicer, end_run);
        while (pass_step(&slicing->pass))
            continue;
        ok = pass_finish(&slicing->pass, error) &&
             (note_last_stands(slicing) || profile_fail_for_memory(error, trace->file.name));
    }
    pass_deinit(&slicing->pass);
    return ok;
}

bool slices_visit(struct profile *profile, const struct steps *steps, struct slice_nodes *nodes,
                  slice_visitor *visit, void *context, struct profile_error *error)
{
    if (!pass_is_possible(profile, error))
        return false;
    struct slicing slicing = {{.cut = cut},
                              profile,
                              steps,
                              nodes,
                              visit,
                              context,
                              .earliest_ns = profile_start_wall_ns(profile)};
    bool ok = row_lookup_init(&slicing.rows, profile->load_state) ||
              profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    size_t count;
    struct loaded_trace **traces = load_state_traces(profile->load_state, &count);
    for (size_t i = 0; ok && i < count; i++)
        if (traces[i] && traces[i]->timing.span_ticks && traces[i]->timing.span_ns)
            ok = slice_trace(&slicing, traces[i], error);
    row_lookup_deinit(&slicing.rows);
    buffer_deinit(&slicing.slicer.visited);
    buffer_deinit(&slicing.parts);
    buffer_deinit(&slicing.known);
    return ok;
}
