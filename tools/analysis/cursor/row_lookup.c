#include "tools/analysis/cursor/row_lookup.h"

#include <stdlib.h>

/* Where a node is among the rows, and among the unlabelled paths. Either may be PROFILE_NONE. */
struct node_place {
    uint32_t row, unlabelled;
};

bool row_lookup_init(struct row_lookup *lookup, const struct load_state *state)
{
    *lookup = (struct row_lookup){.state = state};
    if (!state->has_labels_apart)
        return true;
    const struct path_index *rows = &state->rows;
    uint32_t *node_of_row = calloc(rows->count, sizeof *node_of_row);
    lookup->row_of_unlabelled = calloc(rows->count, sizeof(uint32_t));
    path_index_init(&lookup->unlabelled);
    bool ok = node_of_row && lookup->row_of_unlabelled;
    for (uint32_t row = 1; ok && row < rows->count; row++) {
        struct path_key key = path_index_key(rows, row);
        if (!path_key_is_call(key))
            continue;
        node_of_row[row] =
            path_index_child(&lookup->unlabelled, node_of_row[key.parent], key.frame);
        lookup->row_of_unlabelled[node_of_row[row]] = row;
        ok = node_of_row[row] != PATH_EMPTY;
    }
    free(node_of_row);
    return ok;
}

void row_lookup_deinit(struct row_lookup *lookup)
{
    path_index_deinit(&lookup->unlabelled);
    free(lookup->row_of_unlabelled);
    buffer_deinit(&lookup->places);
}

void row_lookup_restart(struct row_lookup *lookup)
{
    lookup->places.bytes = 0;
}

static uint32_t find_below(const struct path_index *tree, uint32_t parent, uint32_t frame)
{
    uint32_t found = parent == PROFILE_NONE ? PATH_EMPTY : path_index_find(tree, parent, frame);
    return found == PATH_EMPTY ? PROFILE_NONE : found;
}

static struct node_place place_of(const struct row_lookup *lookup, const struct loaded_trace *trace,
                                  const struct path_node *node, struct node_place parent)
{
    const struct load_state *state = lookup->state;
    bool is_labels = path_node_labels(node);
    uint32_t index = is_labels ? profile_index_of(&trace->labels_of_id, path_node_labels(node))
                               : profile_index_of(&trace->function_of_id, node->frame / 2);
    if (is_labels && (!state->has_labels_apart || index == 0))
        return parent;
    if (index == PROFILE_NONE)
        return (struct node_place){PROFILE_NONE, is_labels ? PATH_EMPTY : PROFILE_NONE};
    if (is_labels)
        return (struct node_place){
            find_below(&state->rows, PATH_EMPTY, path_frame_of_labels(index)), PATH_EMPTY};
    return (struct node_place){find_below(&state->rows, parent.row, index + 1),
                               state->has_labels_apart
                                   ? find_below(&lookup->unlabelled, parent.unlabelled, index + 1)
                                   : PROFILE_NONE};
}

uint32_t row_lookup_find(struct row_lookup *lookup, const struct loaded_trace *trace,
                         const struct tally *tally, uint32_t node)
{
    struct buffer *places = &lookup->places;
    if (lookup->spills != tally->spills)
        places->bytes = 0;
    lookup->spills = tally->spills;
    for (size_t i = places->bytes / sizeof(struct node_place); i <= node && !places->failed; i++) {
        const struct path_node *next = &tally->tree.nodes[i];
        const struct node_place *known = (const void *)places->data;
        struct node_place place = {PATH_EMPTY, PATH_EMPTY};
        if (i > PATH_EMPTY)
            place = place_of(lookup, trace, next, known[next->parent]);
        buffer_put(places, &place, sizeof place);
    }
    if (places->failed)
        return PATH_EMPTY;
    struct node_place place = ((const struct node_place *)(void *)places->data)[node];
    if (place.row != PROFILE_NONE)
        return place.row;
    return place.unlabelled == PROFILE_NONE || place.unlabelled == PATH_EMPTY
               ? PATH_EMPTY
               : lookup->row_of_unlabelled[place.unlabelled];
}
