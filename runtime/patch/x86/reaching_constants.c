#include "runtime/patch/x86/reaching_constants.h"

#include "runtime/state/map.h"

/* Bounds the time that a thread waits, and ends a loop that keeps moving the stack pointer. */
enum { STEP_LIMIT = 1 << 16 };

/* A node that is not in the graph. Every computed jump leads to it, and it leads to every case. */
#define DISPATCH ((1u << 24) - 1)

/* The search works through open questions of this form: what is in `place` just before `node` runs?
 */
struct question {
    uint32_t node;
    struct x86_place place;
};

struct search {
    const struct flow_graph *graph;
    struct map asked;
    struct buffer open, *constants;
    size_t first_constant_bytes;
};

static bool ask(struct search *search, uint32_t node, struct x86_place place)
{
    uint64_t key = (uint64_t)(uint32_t)place.offset << 32 | (uint64_t)node << 8 |
                   (uint64_t)place.reg << 2 | (uint64_t)place.is_memory << 1 | 1;
    uint64_t *is_asked = map_at(&search->asked, key);
    if (!is_asked || search->asked.count > STEP_LIMIT)
        return false;
    if (!*is_asked)
        buffer_put(&search->open, &(struct question){node, place}, sizeof(struct question));
    *is_asked = true;
    return !search->open.failed;
}

static bool add_constant(struct search *search, const struct x86_effect *effect)
{
    uint64_t constant = effect->address;
    if (constant & CONSTANT_IN_GOT)
        return false;
    if (effect->reference == X86_POINTER) {
        if (!module_code_is_in_got(search->graph->code, constant))
            return false;
        constant |= CONSTANT_IN_GOT;
    }
    struct buffer *constants = search->constants;
    for (size_t at = search->first_constant_bytes; at < constants->bytes; at += sizeof constant)
        if (*(const uint64_t *)(constants->data + at) == constant)
            return true;
    buffer_put(constants, &constant, sizeof constant);
    return !constants->failed;
}

static bool is_same_place(struct x86_place a, struct x86_place b)
{
    return a.reg == b.reg && a.is_memory == b.is_memory && a.offset == b.offset;
}

/* Whether an instruction may change the place. A compiler takes no pointer to a stack slot that it
 * spills to, and always reaches the slot through the same register, so stores through other
 * registers cannot hit it. */
static bool overwrites(const struct x86_effect *effect, struct x86_place place)
{
    if (effect->changed >> place.reg & 1)
        return true;
    if (!place.is_memory)
        return place.reg == X86_RSP;
    int64_t distance = (int64_t)place.offset - effect->to.offset;
    return effect->stored_bytes && effect->to.reg == place.reg &&
           (effect->stored_bytes == X86_ANYWHERE ||
            (distance > -8 && distance < effect->stored_bytes));
}

/* Turns a question about the moment after `node` into those about the moment before it. */
static bool step_back(struct search *search, uint32_t node, struct x86_place place)
{
    const struct x86_effect *effect = &flow_graph_node(search->graph, node)->effect;
    if (effect->transfer != X86_NO_TRANSFER && is_same_place(effect->to, place)) {
        if (effect->transfer == X86_SET)
            return add_constant(search, effect);
        return ask(search, node, effect->from) &&
               (effect->transfer == X86_COPY || ask(search, node, place));
    }
    if (overwrites(effect, place))
        return false;
    if (place.reg == X86_RSP &&
        __builtin_add_overflow(place.offset, effect->stack_step, &place.offset))
        return false;
    return ask(search, node, place);
}

static bool answer(struct search *search, struct question question)
{
    const struct flow_graph *graph = search->graph;
    struct x86_place place = question.place;
    if (question.node == DISPATCH) {
        const uint32_t *jumps = (const uint32_t *)graph->computed_jumps.data;
        for (size_t i = 0; i < graph->computed_jumps.bytes / sizeof *jumps; i++)
            if (!step_back(search, jumps[i], place))
                return false;
        return true;
    }
    const struct flow_node *node = flow_graph_node(graph, question.node);
    /* The unwinder takes a call's arguments off the stack on the way to a landing pad. */
    if (node->is_entry || (node->is_landing_pad && place.reg == X86_RSP))
        return false;
    if (!node->follows_previous && !node->first_edge && !node->is_case)
        return node->effect.is_padding;
    const struct flow_edge *edges = (const struct flow_edge *)graph->edges.data;
    for (uint32_t edge = node->first_edge; edge; edge = edges[edge - 1].next)
        if (!step_back(search, edges[edge - 1].from, place))
            return false;
    return (!node->is_case || ask(search, DISPATCH, place)) &&
           (!node->follows_previous || step_back(search, question.node - 1, place));
}

bool reaching_constants_find(const struct flow_graph *graph, uint32_t node, enum x86_register reg,
                             struct buffer *constants)
{
    struct search search = {
        .graph = graph, .constants = constants, .first_constant_bytes = constants->bytes};
    bool is_known = !graph->is_opaque && flow_graph_size(graph) < DISPATCH &&
                    ask(&search, node, (struct x86_place){.reg = (uint8_t)reg});
    while (is_known && search.open.bytes) {
        search.open.bytes -= sizeof(struct question);
        is_known =
            answer(&search, *(const struct question *)(search.open.data + search.open.bytes));
    }
    map_deinit(&search.asked);
    buffer_deinit(&search.open);
    return is_known && constants->bytes > search.first_constant_bytes;
}
