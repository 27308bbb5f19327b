/* The control flow graph of one function, with the parts that the compiler has split off it. A node
 * is an instruction, and edges lead back to all that can run just before it, through branches, jump
 * tables and exceptions. When in doubt it has an edge too many. For the writer. */
#ifndef RUNTIME_PATCH_X86_FLOW_GRAPH_H
#define RUNTIME_PATCH_X86_FLOW_GRAPH_H

#include "runtime/patch/x86/module_code.h"

enum { FLOW_PARTS = 16 };

#define FLOW_NO_NODE UINT32_MAX

struct flow_node {
    uint64_t address;
    struct x86_effect effect;
    uint32_t first_edge; /* its index plus 1, or 0 for none */
    uint8_t bytes;
    bool follows_previous; /* control falls in from the node before; no edge stands for that */
    bool is_entry;         /* control may come from code that is not in the graph */
    bool is_landing_pad;
    bool may_throw; /* certainly: it is the first or last call of a range that has a landing pad */
    bool is_case;   /* any computed jump may lead here */
};

struct flow_edge {
    uint32_t from, next; /* a node, and the next edge to the same target plus 1 */
};

struct flow_part {
    struct code_part code;
    uint32_t first_node, end_node;
    bool is_own; /* it certainly belongs to the function, so the graph has every way into it */
};

struct flow_graph {
    const struct module_code *code;
    struct flow_part parts[FLOW_PARTS];
    size_t part_count;
    struct buffer nodes, edges;
    struct buffer computed_jumps; /* of uint32_t nodes */
    bool is_opaque;               /* control may get to any instruction in ways unknown */
};

/* False unless the function decodes from end to end, with every branch going to the start of an
 * instruction. Needs flow_graph_deinit either way. */
bool flow_graph_init(struct flow_graph *graph, const struct module_code *code,
                     const struct code_part *function);
void flow_graph_deinit(struct flow_graph *graph);

/* True for an address in one of the function's own parts. */
bool flow_graph_holds(const struct flow_graph *graph, uint64_t address);

/* The instruction that starts at an address, or FLOW_NO_NODE. */
uint32_t flow_graph_node_at(const struct flow_graph *graph, uint64_t address);

static inline struct flow_node *flow_graph_node(const struct flow_graph *graph, uint32_t node)
{
    return (struct flow_node *)graph->nodes.data + node;
}

static inline uint32_t flow_graph_size(const struct flow_graph *graph)
{
    return (uint32_t)(graph->nodes.bytes / sizeof(struct flow_node));
}

#endif
