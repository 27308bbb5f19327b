#include "tools/ctl/hotspot/loops.h"

#include "core/code/x86_instruction.h"
#include "tools/ctl/hotspot/scopes.h"

#define NONE UINT32_MAX

enum { TEST = 0x85, DIRECT_CALL = 0xe8, HALT = 0xf4, INDIRECT = 0xff };

/* An instruction in the graph of the flow of control. */
struct node {
    uint32_t offset;
    uint32_t next[2]; /* indexes of nodes, or NONE */
    uint32_t noted;   /* the scope of its safepoint, or NONE */
    uint32_t inferred;
    bool is_poll, is_reachable;
    /* The state of the search for one safepoint's loop. */
    bool is_allowed, is_ahead, is_behind, is_in_loop;
};

struct graph {
    struct code_cache *cache;
    struct java_methods *methods;
    const struct blob *blob;
    struct node *nodes, *end;
};

/* The result: from this offset in the code on, the scope is this one. */
struct range {
    uint32_t offset, scope;
};

/* A call of the trap for unlikely cases never returns, and unrelated code follows it. */
static bool ends_flow(const struct graph *graph, const struct x86_instruction *in, uint64_t end)
{
    if (in->map != X86_MAP_PLAIN || in->opcode != DIRECT_CALL)
        return in->map == X86_MAP_PLAIN && in->opcode == HALT;
    const struct blob *callee = code_cache_find(graph->cache, end + (uint64_t)in->immediate, false);
    return callee && strcmp(callee->name, "UncommonTrapBlob") == 0;
}

/* In the result, `next` still has offsets. */
static struct node node_of(const struct graph *graph, const struct x86_instruction *in, uint64_t pc)
{
    const struct vm *vm = graph->cache->vm;
    const struct blob *blob = graph->blob;
    enum x86_flow flow = x86_flow_of(in);
    uint32_t offset = (uint32_t)(pc - blob->code_start), end = offset + in->bytes;
    struct node node = {.offset = offset, .next = {NONE, NONE}, .noted = NONE};

    bool may_poll = in->map == X86_MAP_PLAIN && in->opcode == TEST && in->has_memory &&
                    in->reg == X86_RAX && !in->displacement;
    uint64_t safepoint = may_poll ? pc : pc + in->bytes;
    if ((may_poll || flow == X86_CALL) && blob_has_safepoint(vm, blob, safepoint)) {
        node.noted = position_scope(vm, blob, position_after(vm, blob, safepoint));
        node.is_poll = may_poll;
    }
    if ((flow == X86_GO_ON || flow == X86_CALL || flow == X86_BRANCH) &&
        !ends_flow(graph, in, pc + in->bytes))
        node.next[0] = end;
    if ((flow == X86_JUMP || flow == X86_BRANCH) && in->opcode != INDIRECT)
        node.next[1] = end + (uint32_t)in->immediate;
    return node;
}

static uint32_t index_at(const struct graph *graph, uint32_t offset)
{
    for (const struct node *low = graph->nodes, *high = graph->end; low < high;) {
        const struct node *middle = low + (high - low) / 2;
        if (middle->offset == offset)
            return (uint32_t)(middle - graph->nodes);
        if (middle->offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return NONE;
}

static bool build_graph(struct graph *graph, struct buffer *nodes)
{
    const struct blob *blob = graph->blob;
    struct x86_instruction in;
    for (uint64_t pc = blob->code_start; !blob_is_in_method_stubs(graph->cache->vm, blob, pc) &&
                                         x86_decode(blob_code_at(blob, pc), &in);
         pc += in.bytes) {
        struct node node = node_of(graph, &in, pc);
        buffer_put(nodes, &node, sizeof node);
    }
    if (nodes->failed || !nodes->bytes)
        return false;
    graph->nodes = (struct node *)nodes->data;
    graph->end = (struct node *)(nodes->data + nodes->bytes);
    for (struct node *node = graph->nodes; node < graph->end; node++)
        for (size_t way = 0; way < 2; way++)
            node->next[way] = index_at(graph, node->next[way]);
    return true;
}

static struct node *next_of(const struct graph *graph, const struct node *node, size_t way)
{
    return node->next[way] == NONE ? NULL : &graph->nodes[node->next[way]];
}

/* Marks the allowed nodes that `start` leads to. */
static void mark_ahead(const struct graph *graph, const struct node *start)
{
    for (struct node *node = graph->nodes; node < graph->end; node++)
        node->is_ahead = false;
    for (bool has_missed = true; has_missed;) {
        has_missed = false;
        for (const struct node *node = graph->nodes; node < graph->end; node++) {
            for (size_t way = 0; way < 2 && (node->is_ahead || node == start); way++) {
                struct node *next = next_of(graph, node, way);
                if (next && next->is_allowed && !next->is_ahead) {
                    next->is_ahead = true;
                    has_missed |= next < node;
                }
            }
        }
    }
}

/* Of the nodes ahead, marks those that lead back to `start`. */
static void mark_behind(const struct graph *graph, const struct node *start)
{
    for (struct node *node = graph->nodes; node < graph->end; node++)
        node->is_behind = node == start;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (struct node *node = graph->end; node-- > graph->nodes;) {
            for (size_t way = 0; way < 2 && node->is_ahead && !node->is_behind; way++) {
                const struct node *next = next_of(graph, node, way);
                node->is_behind = next && next->is_behind;
                has_grown |= node->is_behind;
            }
        }
    }
}

/* Allows only the loop without the nodes by which it is entered. Returns false if it has none. */
static bool cut_entries(const struct graph *graph)
{
    bool has_entry = false;
    for (struct node *node = graph->nodes; node < graph->end; node++)
        node->is_allowed = node->is_in_loop;
    for (const struct node *node = graph->nodes; node < graph->end; node++) {
        for (size_t way = 0; way < 2 && node->is_reachable && !node->is_in_loop; way++) {
            struct node *next = next_of(graph, node, way);
            if (next && next->is_in_loop) {
                next->is_allowed = false;
                has_entry = true;
            }
        }
    }
    return has_entry;
}

/* The nodes on circles through `start` form its outermost loop. Without that loop's entry, the
 * circles that remain form the next loop inside, and so on. */
static void mark_innermost_loop(const struct graph *graph, const struct node *start)
{
    for (struct node *node = graph->nodes; node < graph->end; node++) {
        node->is_allowed = node->is_reachable;
        node->is_in_loop = false;
    }
    do {
        mark_ahead(graph, start);
        if (!start->is_ahead)
            return;
        mark_behind(graph, start);
        for (struct node *node = graph->nodes; node < graph->end; node++)
            node->is_in_loop = node->is_behind;
    } while (cut_entries(graph));
}

/* The loop belongs to the innermost method that all its safepoints lie in. A poll is that method's
 * own. Calls may all be in a callee, so then the method must also have a loop in its bytecode. */
static void infer_from(const struct graph *graph, struct node *safepoint)
{
    const struct vm *vm = graph->cache->vm;
    uint32_t scope = safepoint->noted;
    mark_innermost_loop(graph, safepoint);
    if (!safepoint->is_in_loop)
        return;
    for (const struct node *node = graph->nodes; node < graph->end; node++)
        if (node->is_in_loop && node->noted != NONE)
            scope = scope_common(vm, graph->blob, scope, node->noted);
    if (!safepoint->is_poll)
        scope = scope_in_loop(graph->methods, graph->blob, scope);
    for (struct node *node = graph->nodes; node < graph->end; node++)
        if (node->is_in_loop &&
            scope_common(vm, graph->blob, node->inferred, scope) == node->inferred)
            node->inferred = scope;
}

/* Most calls cannot tell more than is known, and the search for their loop is spared. */
static bool may_tell_more(const struct graph *graph, const struct node *call)
{
    uint32_t scope = scope_in_loop(graph->methods, graph->blob, call->noted);
    return scope_common(graph->cache->vm, graph->blob, scope, call->inferred) != scope;
}

static void infer_all(const struct graph *graph, struct buffer *ranges)
{
    for (struct node *node = graph->nodes; node < graph->end; node++)
        node->is_allowed = true;
    mark_ahead(graph, graph->nodes);
    for (struct node *node = graph->nodes; node < graph->end; node++)
        node->is_reachable = node->is_ahead;
    for (struct node *node = graph->nodes; node < graph->end; node++)
        if (node->is_poll)
            infer_from(graph, node);
    for (struct node *node = graph->nodes; node < graph->end; node++)
        if (!node->is_poll && node->noted != NONE && may_tell_more(graph, node))
            infer_from(graph, node);
    for (const struct node *node = graph->nodes + 1; node < graph->end; node++)
        if (node->inferred != node[-1].inferred)
            buffer_put(ranges, &(struct range){node->offset, node->inferred}, sizeof(struct range));
}

uint32_t loops_find_scope(struct code_cache *cache, struct java_methods *methods, struct blob *blob,
                          uint64_t pc)
{
    if (!blob->inferred.bytes) {
        struct graph graph = {.cache = cache, .methods = methods, .blob = blob};
        struct buffer nodes = {0};
        buffer_put(&blob->inferred, &(struct range){0, OUTERMOST_SCOPE}, sizeof(struct range));
        if (build_graph(&graph, &nodes))
            infer_all(&graph, &blob->inferred);
        buffer_deinit(&nodes);
    }
    const struct range *ranges = (const void *)blob->inferred.data;
    size_t count = blob->inferred.failed ? 0 : blob->inferred.bytes / sizeof *ranges;
    while (count && ranges[count - 1].offset > pc - blob->code_start)
        count--;
    return count ? ranges[count - 1].scope : OUTERMOST_SCOPE;
}
