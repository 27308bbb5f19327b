#include "tools/analysis/cursor/slices.h"

#include "tools/analysis/cursor/pass.h"

/* The frame of a timed stand-in. No function has it. */
enum { STAND_IN_FRAME = LIMIT_ID * 2 + 2 };

/* What is known about a node of the tally's tree. */
struct known_node {
    uint32_t node;            /* among the slice nodes, or PATH_EMPTY until it is needed */
    uint32_t pruned_function; /* as in a slice_part */
};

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
    const struct tally *tally = slicing->tally;
    const struct path_node *found = &tally->tree.nodes[index];
    struct slice_node node = {parent, slicing->trace->process, .path = PROFILE_NONE};
    if (!path_node_labels(found)) {
        uint32_t row = row_lookup_find(slicing->rows, slicing->trace, tally, index);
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
                                   PATH_AT(slicing->profile, node.path)->function + 1};
    return (struct known_node){.node = slice_nodes_put(slicing->nodes, found->frame, node)};
}

/* Slice nodes are added as slices name them, so that their numbers do not depend on which other
 * nodes the workers happened to pass on. Returns false without memory. */
static bool learn_node(struct slicing *slicing, struct known_node *known, uint32_t node)
{
    const struct path_node *nodes = slicing->tally->tree.nodes;
    struct buffer *unknown = &slicing->unknown;
    unknown->bytes = 0;
    for (uint32_t at = node; !known[at].node; at = nodes[at].parent)
        buffer_put(unknown, &at, sizeof at);
    bool has_memory = !unknown->failed;
    for (size_t i = unknown->bytes / sizeof node; has_memory && i--;) {
        uint32_t at = ((const uint32_t *)(void *)unknown->data)[i];
        known[at] = add_node(slicing, at, known[nodes[at].parent].node);
        has_memory = known[at].node != PATH_EMPTY && !slicing->rows->places.failed;
    }
    return has_memory;
}

bool slicing_begin(struct slicing *slicing, const struct loaded_trace *trace,
                   const struct tally *tally)
{
    slicing->trace = trace;
    slicing->tally = tally;
    slicing->known.bytes = 0;
    slicing->root =
        slice_nodes_put(slicing->nodes, path_frame_of_labels(trace->process + 1),
                        (struct slice_node){.process = trace->process, .path = PROFILE_NONE});
    return slicing->root != PATH_EMPTY;
}

bool slicing_add(void *context, struct trace_slice *slice)
{
    struct slicing *slicing = context;
    if (slicing->spills != slicing->tally->spills)
        slicing->known.bytes = 0;
    slicing->spills = slicing->tally->spills;
    if (!buffer_item(&slicing->known, slicing->tally->tree.count - 1, sizeof(struct known_node)))
        return false;
    struct known_node *known = (void *)slicing->known.data;
    known[PATH_EMPTY].node = slicing->root;
    size_t count = 0;
    for (size_t i = 0; i < slice->count; i++) {
        struct slice_part part = slice->parts[i];
        if (!known[part.node].node && !learn_node(slicing, known, part.node))
            return false;
        part.pruned_function = part.stands ? 0 : known[part.node].pruned_function;
        part.node = known[part.node].node;
        if (part.calls || part.ticks || part.spared_shares || part.value_units ||
            part.pruned_function || part.stands)
            slice->parts[count++] = part;
    }
    struct slice placed = {pass_thread_index(slicing->profile, slicing->trace, slice->thread),
                           slice->step,
                           slicing->root,
                           &slicing->trace->timing,
                           slice->costs,
                           slice->parts,
                           count};
    return !count || slicing->visit(slicing->context, &placed);
}

void slicing_deinit(struct slicing *slicing)
{
    buffer_deinit(&slicing->known);
    buffer_deinit(&slicing->unknown);
}
