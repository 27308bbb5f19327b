#include "runtime/patch/x86/flow_graph.h"

#include "core/base/cursor.h"
#include "core/objects/eh_frame.h"

enum { PART_LIMIT_BYTES = 4 << 20 };

static const struct flow_part *part_at(const struct flow_graph *graph, uint64_t address)
{
    for (const struct flow_part *part = graph->parts; part < graph->parts + graph->part_count;
         part++)
        if (address - part->code.start < part->code.bytes)
            return part;
    return NULL;
}

bool flow_graph_holds(const struct flow_graph *graph, uint64_t address)
{
    const struct flow_part *part = part_at(graph, address);
    return part && part->is_own;
}

static uint32_t first_node_from(const struct flow_graph *graph, const struct flow_part *part,
                                uint64_t address)
{
    uint32_t low = part->first_node;
    for (uint32_t high = part->end_node; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (flow_graph_node(graph, middle)->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t flow_graph_node_at(const struct flow_graph *graph, uint64_t address)
{
    const struct flow_part *part = part_at(graph, address);
    if (!part)
        return FLOW_NO_NODE;
    uint32_t node = first_node_from(graph, part, address);
    return node < part->end_node && flow_graph_node(graph, node)->address == address ? node
                                                                                     : FLOW_NO_NODE;
}

static void add_edge(struct flow_graph *graph, uint32_t from, uint32_t to)
{
    struct flow_node *target = flow_graph_node(graph, to);
    struct flow_edge edge = {from, target->first_edge};
    buffer_put(&graph->edges, &edge, sizeof edge);
    target->first_edge = (uint32_t)(graph->edges.bytes / sizeof edge);
}

/* Whether an instruction names a jump table at the end of its own part, where Clang for Windows
 * puts them. A switch with fewer cases than these gets no table. */
static bool names_inner_table(const struct flow_graph *graph, const struct code_part *code,
                              const struct flow_node *node)
{
    enum { FEWEST_CASES = 4 };
    uint64_t table = node->effect.address;
    if (node->effect.transfer != X86_SET || node->effect.reference != X86_VALUE || table % 4 ||
        table <= node->address || table - code->start >= code->bytes)
        return false;
    struct cursor entries = cursor_over(module_code_text(graph->code, table));
    for (int i = 0; i < FEWEST_CASES; i++) {
        int64_t distance = -(int64_t)(int32_t)cursor_fixed(&entries, 4);
        if (distance <= 0 || (uint64_t)distance > table - code->start)
            return false;
    }
    return true;
}

static bool add_part(struct flow_graph *graph, const struct code_part *whole, bool is_own)
{
    struct code_part code = *whole;
    if (graph->part_count == FLOW_PARTS || code.bytes > PART_LIMIT_BYTES)
        return false;
    uint32_t first_node = flow_graph_size(graph);
    const uint8_t *text = module_code_text(graph->code, code.start).data;
    bool goes_on = false;
    struct x86_instruction instruction;
    for (uint64_t at = 0; at < code.bytes; at += instruction.bytes) {
        struct flow_node *node = buffer_reserve(&graph->nodes, sizeof *node);
        if (!node || !x86_decode((struct span){text + at, code.bytes - at}, &instruction))
            return false;
        *node = (struct flow_node){.address = code.start + at,
                                   .effect = x86_effect_of(&instruction, code.start + at),
                                   .bytes = instruction.bytes,
                                   .follows_previous = goes_on,
                                   .is_entry = at == 0 && !code.is_fragment};
        graph->nodes.bytes += sizeof *node;
        if (names_inner_table(graph, &code, node)) {
            code.bytes = node->effect.address - code.start;
            graph->is_opaque = true;
        }
        uint8_t flow = node->effect.flow;
        goes_on = flow == X86_GO_ON || flow == X86_CALL || flow == X86_BRANCH;
    }
    graph->parts[graph->part_count++] =
        (struct flow_part){code, first_node, flow_graph_size(graph), is_own};
    return true;
}

/* A jump out of a part is a tail call, or leads to more of the function. Without symbols the two
 * can look alike, so the target is then taken in, in case it jumps back. */
static bool follow_jump(struct flow_graph *graph, const struct flow_part *from, uint64_t target)
{
    struct x86_effect stub;
    struct code_part code;
    bool is_stub = x86_is_stub(module_code_text(graph->code, target), target, &stub);
    if (is_stub && stub.reference == X86_POINTER)
        return true;
    if (!module_code_part(graph->code, target, &code))
        return true;
    bool is_tail_call = !code.is_fragment && target == code.start;
    if (is_tail_call && (code.symbol.bytes || !from->is_own))
        return true;
    return add_part(graph, &code, from->is_own && code.is_fragment);
}

static bool link_branches(struct flow_graph *graph, const struct flow_part *part)
{
    for (uint32_t i = part->first_node; i < part->end_node; i++) {
        struct x86_effect effect = flow_graph_node(graph, i)->effect;
        if (effect.flow != X86_JUMP && effect.flow != X86_BRANCH)
            continue;
        if (effect.reference != X86_VALUE) {
            if (effect.reference != X86_POINTER ||
                !module_code_is_in_got(graph->code, effect.address))
                buffer_put(&graph->computed_jumps, &i, sizeof i);
            continue;
        }
        if (!part_at(graph, effect.address) && !follow_jump(graph, part, effect.address))
            return false;
        uint32_t target = flow_graph_node_at(graph, effect.address);
        if (target != FLOW_NO_NODE)
            add_edge(graph, i, target);
        else if (part_at(graph, effect.address))
            return false;
    }
    return true;
}

static void link_landing_pads(struct flow_graph *graph, const struct flow_part *part)
{
    struct buffer pads = {0};
    if (part->code.handlers &&
        !eh_frame_landing_pads(module_code_data(graph->code, part->code.handlers), part->code.start,
                               &pads))
        graph->is_opaque = true;
    for (size_t at = 0; at < pads.bytes; at += sizeof(struct landing_pad)) {
        const struct landing_pad *pad = (const void *)(pads.data + at);
        uint32_t target = flow_graph_node_at(graph, pad->address);
        if (target == FLOW_NO_NODE) {
            graph->is_opaque = true;
            break;
        }
        struct flow_node *call = NULL;
        uint32_t end = first_node_from(graph, part, pad->start + pad->bytes);
        for (uint32_t i = first_node_from(graph, part, pad->start); i < end; i++) {
            if (flow_graph_node(graph, i)->effect.flow == X86_CALL) {
                add_edge(graph, i, target);
                flow_graph_node(graph, i)->may_throw = !call;
                call = flow_graph_node(graph, i);
            }
        }
        if (call)
            call->may_throw = true;
        flow_graph_node(graph, target)->is_landing_pad = true;
        flow_graph_node(graph, target)->is_entry |= !call;
    }
    buffer_deinit(&pads);
}

/* Marks an address as a target of computed jumps. False if it cannot be a label of this function.
 * The label of a case that cannot happen has no code, and may stand at the edge of any part. */
static bool add_case(struct flow_graph *graph, uint64_t address)
{
    struct code_part code;
    if (!part_at(graph, address)) {
        if (!module_code_part(graph->code, address, &code))
            return module_code_text(graph->code, address - 1).bytes != 0;
        if (!code.is_fragment)
            return address == code.start;
        graph->is_opaque |= !add_part(graph, &code, false);
    }
    uint32_t node = flow_graph_node_at(graph, address);
    if (node != FLOW_NO_NODE)
        flow_graph_node(graph, node)->is_case = true;
    return node != FLOW_NO_NODE;
}

/* Nothing says how long a table is, so it ends with the first entry that is no label. The program
 * may have protected a page of its data. */
static void read_table(struct flow_graph *graph, uint64_t table, size_t entry_bytes)
{
    struct cursor entries = cursor_over(module_code_data(graph->code, table));
    for (uint64_t at = table; entries.left >= entry_bytes; at += entry_bytes) {
        if (at % entry_bytes || ((at == table || at % OS_PAGE_BYTES == 0) && !os_is_readable(at)))
            return;
        uint64_t entry = cursor_fixed(&entries, entry_bytes);
        /* A table of labels may have gaps. */
        if (entry_bytes == 8 && entry == 0)
            continue;
        if (!add_case(graph, entry_bytes == 4 ? table + (uint64_t)(int32_t)entry : entry))
            return;
    }
}

static bool names_address(const struct x86_effect *effect)
{
    return effect->reference == X86_TABLE ||
           (effect->reference == X86_POINTER && effect->flow != X86_CALL) ||
           (effect->reference == X86_VALUE && effect->flow == X86_GO_ON);
}

/* Finds the targets of computed jumps. Any data that the function refers to may be a jump table, of
 * distances or of addresses. A function that takes the address of one of its labels can compute any
 * other. */
static void link_cases(struct flow_graph *graph, uint32_t first_node, uint32_t end_node)
{
    for (uint32_t i = first_node; i < end_node; i++) {
        struct x86_effect effect = flow_graph_node(graph, i)->effect;
        if (!names_address(&effect))
            continue;
        if (part_at(graph, effect.address)) {
            graph->is_opaque |= effect.address != graph->parts[0].code.start;
            continue;
        }
        if (effect.reference == X86_VALUE)
            read_table(graph, effect.address, 4);
        read_table(graph, effect.address, 8);
    }
}

/* Removes the way from a call that never returns to the next instruction, which belongs to some
 * other block. */
static void cut_dead_ends(struct flow_graph *graph)
{
    uint32_t call = FLOW_NO_NODE;
    for (uint32_t i = 0; i < flow_graph_size(graph); i++) {
        const struct flow_node *node = flow_graph_node(graph, i);
        if (call != FLOW_NO_NODE && (node->first_edge || node->is_case)) {
            if (!module_code_may_return(graph->code, &flow_graph_node(graph, call)->effect))
                flow_graph_node(graph, call + 1)->follows_previous = false;
            call = FLOW_NO_NODE;
        }
        if (!node->effect.is_padding)
            call = node->effect.flow == X86_CALL ? i : FLOW_NO_NODE;
    }
}

bool flow_graph_init(struct flow_graph *graph, const struct module_code *code,
                     const struct code_part *function)
{
    *graph = (struct flow_graph){.code = code};
    if (!add_part(graph, function, true))
        return false;
    uint32_t searched = 0;
    for (size_t i = 0; i < graph->part_count; i++) {
        const struct flow_part *part = &graph->parts[i];
        if (!link_branches(graph, part))
            return false;
        link_landing_pads(graph, part);
        if (graph->computed_jumps.bytes) {
            link_cases(graph, searched, part->end_node);
            searched = part->end_node;
        }
    }
    if (graph->edges.failed || graph->computed_jumps.failed || graph->nodes.failed)
        return false;
    cut_dead_ends(graph);
    return true;
}

void flow_graph_deinit(struct flow_graph *graph)
{
    buffer_deinit(&graph->nodes);
    buffer_deinit(&graph->edges);
    buffer_deinit(&graph->computed_jumps);
}
