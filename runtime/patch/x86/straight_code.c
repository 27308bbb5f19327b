#include "runtime/patch/x86/straight_code.h"

#include "core/code/x86_fault.h"

enum { PROLOGUE_NODES = 16 };

/* Whether rbp is set from rsp right after it has been pushed. */
static bool has_frame_pointer(const struct flow_graph *graph)
{
    int64_t pushed_bytes = 0;
    for (uint32_t i = 0; i < PROLOGUE_NODES && i < graph->parts[0].end_node; i++) {
        const struct x86_effect *effect = &flow_graph_node(graph, i)->effect;
        pushed_bytes -= effect->stack_step;
        if (effect->transfer == X86_COPY && !effect->from.is_memory && !effect->to.is_memory &&
            effect->from.reg == X86_RSP && effect->to.reg == X86_RBP)
            return pushed_bytes == sizeof(uint64_t);
    }
    return false;
}

static bool has_one_way_in(const struct flow_node *node)
{
    return node->follows_previous && !node->first_edge && !node->is_entry &&
           !node->is_landing_pad && !node->is_case;
}

static bool is_harmless(const struct flow_graph *graph, const struct flow_node *node,
                        bool rbp_is_frame)
{
    struct x86_instruction instruction;
    return node->effect.flow == X86_GO_ON && !node->effect.stack_step &&
           !(node->effect.changed & (1u << X86_RSP | (unsigned)rbp_is_frame << X86_RBP)) &&
           x86_decode(module_code_text(graph->code, node->address), &instruction) &&
           !x86_may_fault(&instruction, rbp_is_frame);
}

static bool is_straight(const struct flow_graph *graph, const struct hook_site *site,
                        bool rbp_is_frame)
{
    if (graph->is_opaque || !site[-1].is_call ||
        !has_one_way_in(flow_graph_node(graph, site->node)))
        return false;
    for (uint32_t i = site[-1].node + 1; i < site->node; i++) {
        const struct flow_node *node = flow_graph_node(graph, i);
        if (!has_one_way_in(node) || !is_harmless(graph, node, rbp_is_frame))
            return false;
    }
    return true;
}

/* The first hook call in the code is taken to be the first that runs. If it is not, the hook's test
 * of the top frame fails, and it takes a slower path. */
void straight_code_mark(const struct flow_graph *graph, struct hook_site *sites, size_t count)
{
    bool rbp_is_frame = has_frame_pointer(graph);
    for (size_t i = 0; i < count; i++) {
        sites[i].begins_function = i == 0 && !sites[i].is_exit;
        sites[i].is_straight = i > 0 && is_straight(graph, &sites[i], rbp_is_frame);
    }
}
