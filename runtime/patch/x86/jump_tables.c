#include "runtime/patch/x86/jump_tables.h"

#include "core/base/cursor.h"
#include "runtime/patch/x86/reaching_constants.h"

/* How many instructions before its jump a table may be read. */
enum { READING_DISTANCE = 12 };

/* Position-independent code has entries of 4 bytes, which count from the start of the table. */
struct table {
    uint64_t address;
    size_t entry_bytes; /* 0 if there is no table */
};

static uint32_t case_at(const struct flow_graph *graph, struct table table, uint64_t index)
{
    uint64_t at = table.address + index * table.entry_bytes;
    struct cursor data = cursor_over(module_code_data(graph->code, at));
    if (at % table.entry_bytes || data.left < table.entry_bytes || !os_is_readable(at))
        return FLOW_NO_NODE;
    uint64_t entry = cursor_fixed(&data, table.entry_bytes);
    uint32_t node = flow_graph_node_at(
        graph, table.entry_bytes == 4 ? table.address + (uint64_t)(int32_t)entry : entry);
    return node != FLOW_NO_NODE && flow_graph_node(graph, node)->is_case ? node : FLOW_NO_NODE;
}

static struct table table_at(const struct flow_graph *graph, uint64_t address)
{
    for (struct table table = {address, 4}; table.entry_bytes <= 8; table.entry_bytes *= 2)
        if (case_at(graph, table, 0) != FLOW_NO_NODE)
            return table;
    return (struct table){0};
}

static bool sets_address(const struct x86_effect *effect)
{
    return effect->transfer == X86_SET && effect->reference == X86_VALUE;
}

/* Where the graph leaves the register's value open, the last table put there is the likeliest. */
static struct table table_in(const struct flow_graph *graph, uint32_t node, enum x86_register reg)
{
    struct buffer constants = {0};
    struct table table = {0};
    if (reaching_constants_find(graph, node, reg, &constants) &&
        constants.bytes == sizeof(uint64_t))
        table = table_at(graph, *(const uint64_t *)constants.data);
    buffer_deinit(&constants);
    while (!table.entry_bytes && node--) {
        const struct x86_effect *effect = &flow_graph_node(graph, node)->effect;
        if (sets_address(effect) && !effect->to.is_memory && effect->to.reg == reg)
            table = table_at(graph, effect->address);
    }
    return table;
}

static struct table table_named_by(const struct flow_graph *graph, uint32_t index)
{
    const struct flow_node *node = flow_graph_node(graph, index);
    if (node->effect.reference == X86_TABLE || sets_address(&node->effect)) {
        struct table table = table_at(graph, node->effect.address);
        if (table.entry_bytes)
            return table;
    }
    enum { LOAD_SIGNED = 0x63, LOAD = 0x8b };
    struct x86_instruction instruction;
    x86_decode(module_code_text(graph->code, node->address), &instruction);
    bool loads = node->effect.flow == X86_JUMP ||
                 (instruction.map == X86_MAP_PLAIN &&
                  (instruction.opcode == LOAD_SIGNED || instruction.opcode == LOAD));
    return loads && instruction.has_memory && instruction.base < X86_RIP &&
                   instruction.index < X86_RIP && !instruction.displacement
               ? table_in(graph, index, instruction.base)
               : (struct table){0};
}

static struct table table_of(const struct flow_graph *graph, uint32_t jump)
{
    for (uint32_t node = jump;; node--) {
        struct table table = table_named_by(graph, node);
        if (table.entry_bytes || jump - node == READING_DISTANCE ||
            !flow_graph_node(graph, node)->follows_previous)
            return table;
    }
}

/* Nothing says how long a table is. It ends before the next one, or where an entry is no case. */
static void list_cases(const struct flow_graph *graph, uint32_t jump, struct table table,
                       const struct buffer *tables, struct buffer *cases)
{
    uint64_t end = UINT64_MAX;
    for (size_t at = 0; at < tables->bytes; at += sizeof table) {
        uint64_t other = ((const struct table *)(tables->data + at))->address;
        end = other > table.address && other < end ? other : end;
    }
    for (uint64_t index = 0; table.address + index * table.entry_bytes < end; index++) {
        struct jump_case found = {jump, case_at(graph, table, index)};
        if (found.target == FLOW_NO_NODE)
            return;
        buffer_put(cases, &found, sizeof found);
    }
}

void jump_tables_find(const struct flow_graph *graph, struct buffer *cases)
{
    const uint32_t *jumps = (const uint32_t *)graph->computed_jumps.data;
    size_t count = graph->computed_jumps.bytes / sizeof *jumps;
    struct buffer tables = {0};
    for (size_t i = 0; i < count; i++) {
        struct table table = table_of(graph, jumps[i]);
        buffer_put(&tables, &table, sizeof table);
    }
    cases->failed |= tables.failed;
    for (size_t i = 0; i < count && !tables.failed; i++) {
        struct table table = ((const struct table *)tables.data)[i];
        if (table.entry_bytes)
            list_cases(graph, jumps[i], table, &tables, cases);
        else
            buffer_put(cases, &(struct jump_case){jumps[i], FLOW_NO_NODE},
                       sizeof(struct jump_case));
    }
    buffer_deinit(&tables);
}
