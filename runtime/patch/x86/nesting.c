#include "runtime/patch/x86/nesting.h"

#include "runtime/patch/x86/hook_sites.h"

#define UNKNOWN INT32_MAX

struct point {
    int32_t depth;      /* how many calls are open just before the instruction, or UNKNOWN */
    int32_t step;       /* 1 for an entry hook, and -1 for an exit hook */
    int32_t climb;      /* the sum of the steps by which the last search got here */
    uint32_t search;    /* the last one that got here */
    uint32_t first_way; /* its index plus 1, or 0 for none */
};

enum way_kind {
    WAY_CERTAIN,
    WAY_IF_RETURNS, /* from a call that may never return, into code that has other ways in */
    WAY_THROWN,
    WAY_IF_THROWS, /* from a call that may only happen to lie between two that throw */
};

struct way {
    uint32_t to, next;
    enum way_kind kind;
};

static struct point *point_at(const struct nesting *nesting, uint32_t node)
{
    return (struct point *)nesting->points.data + node;
}

static const struct way *way_at(const struct nesting *nesting, uint32_t link)
{
    return link ? (const struct way *)nesting->ways.data + link - 1 : NULL;
}

static const struct way *first_way(const struct nesting *nesting, const struct point *point)
{
    return way_at(nesting, point->first_way);
}

static bool is_call(const struct nesting *nesting, uint32_t node)
{
    return flow_graph_node(&nesting->graph, node)->effect.flow == X86_CALL;
}

static void add_way(struct nesting *nesting, uint32_t from, uint32_t to, enum way_kind kind)
{
    struct way way = {to, point_at(nesting, from)->first_way, kind};
    buffer_put(&nesting->ways, &way, sizeof way);
    point_at(nesting, from)->first_way = (uint32_t)(nesting->ways.bytes / sizeof way);
}

/* A row of a table of exception handlers starts with a call that can throw, but may then cover
 * others from any depth. */
static void add_edges_to(struct nesting *nesting, uint32_t to)
{
    const struct flow_edge *edges = (const struct flow_edge *)nesting->graph.edges.data;
    uint32_t first_call = FLOW_NO_NODE;
    for (uint32_t edge = flow_graph_node(&nesting->graph, to)->first_edge; edge;
         edge = edges[edge - 1].next) {
        uint32_t from = edges[edge - 1].from;
        if (!is_call(nesting, from)) {
            add_way(nesting, from, to, WAY_CERTAIN);
            continue;
        }
        add_way(nesting, from, to, point_at(nesting, from)->step > 0 ? WAY_THROWN : WAY_IF_THROWS);
        first_call = from < first_call ? from : first_call;
    }
    if (first_call != FLOW_NO_NODE)
        add_way(nesting, first_call, to, WAY_THROWN);
}

static void add_ways(struct nesting *nesting)
{
    bool follows_call = false;
    for (uint32_t i = 0; i < flow_graph_size(&nesting->graph); i++) {
        const struct flow_node *node = flow_graph_node(&nesting->graph, i);
        add_edges_to(nesting, i);
        if (node->follows_previous && !(follows_call && node->is_landing_pad))
            add_way(nesting, i - 1, i,
                    follows_call && (node->first_edge || node->is_case) ? WAY_IF_RETURNS
                                                                        : WAY_CERTAIN);
        if (!node->effect.is_padding)
            follows_call = is_call(nesting, i) && !point_at(nesting, i)->step;
    }
}

static bool add_points(struct nesting *nesting, const struct patcher_hooks *hooks)
{
    for (uint32_t i = 0; i < flow_graph_size(&nesting->graph); i++)
        buffer_put(&nesting->points, &(struct point){.depth = UNKNOWN}, sizeof(struct point));
    struct buffer sites = {0};
    hook_sites_find(&nesting->graph, hooks, &sites, NULL);
    bool is_done = !sites.failed && !nesting->points.failed;
    for (size_t at = 0; is_done && at < sites.bytes; at += sizeof(struct hook_site)) {
        const struct hook_site *site = (const void *)(sites.data + at);
        point_at(nesting, flow_graph_node_at(&nesting->graph, site->address))->step =
            site->is_exit ? -1 : 1;
    }
    buffer_deinit(&sites);
    return is_done;
}

static struct point *take_open(struct nesting *nesting, uint32_t *node)
{
    if (!nesting->open.bytes)
        return NULL;
    nesting->open.bytes -= sizeof *node;
    *node = *(const uint32_t *)(nesting->open.data + nesting->open.bytes);
    return point_at(nesting, *node);
}

static void lower(struct nesting *nesting, uint32_t node, int32_t depth)
{
    if (depth >= point_at(nesting, node)->depth)
        return;
    point_at(nesting, node)->depth = depth;
    buffer_put(&nesting->open, &node, sizeof node);
}

/* Gives a node its depth, and passes that on along the ways that certainly exist. False if an exit
 * hook is left with no call to close. */
static bool spread(struct nesting *nesting, uint32_t node, int32_t depth)
{
    lower(nesting, node, depth);
    for (const struct point *point; (point = take_open(nesting, &node));) {
        int32_t after = point->depth + point->step;
        if (after < 0)
            return false;
        for (const struct way *way = first_way(nesting, point); way;
             way = way_at(nesting, way->next)) {
            if (way->kind == WAY_CERTAIN)
                lower(nesting, way->to, after);
            else if (way->kind == WAY_THROWN)
                lower(nesting, way->to, point->step > 0 ? point->depth : after);
        }
    }
    return true;
}

static void visit(struct nesting *nesting, uint32_t node, int32_t climb)
{
    struct point *point = point_at(nesting, node);
    if (point->search == nesting->searches)
        return;
    point->search = nesting->searches;
    point->climb = climb;
    buffer_put(&nesting->open, &node, sizeof node);
}

static void begin_search(struct nesting *nesting, uint32_t node)
{
    nesting->searches++;
    nesting->open.bytes = 0;
    visit(nesting, node, 0);
}

/* The graph does not say which jump leads to a case of a switch. So this finds the case's depth
 * from the code that it leads to, or else returns -1. */
static int32_t depth_by_successors(struct nesting *nesting, uint32_t node)
{
    int32_t depth = -1;
    begin_search(nesting, node);
    for (const struct point *point; (point = take_open(nesting, &node));) {
        uint8_t flow = flow_graph_node(&nesting->graph, node)->effect.flow;
        bool leaves = flow == X86_RETURN || (flow == X86_JUMP && point->step);
        int32_t here = leaves ? -point->step : point->depth;
        if (here != UNKNOWN) {
            depth = here - point->climb > depth ? here - point->climb : depth;
            continue;
        }
        for (const struct way *way = first_way(nesting, point); way;
             way = way_at(nesting, way->next))
            if (way->kind == WAY_CERTAIN)
                visit(nesting, way->to, point->climb + point->step);
    }
    return depth;
}

/* The depth of the last computed jump before a node, or of the first after it, or -1. */
static int32_t depth_by_jumps(const struct nesting *nesting, uint32_t node)
{
    const struct buffer *jumps = &nesting->graph.computed_jumps;
    int32_t depth = -1;
    for (size_t at = 0; at < jumps->bytes; at += sizeof(uint32_t)) {
        uint32_t jump = *(const uint32_t *)(jumps->data + at);
        if (point_at(nesting, jump)->depth != UNKNOWN && (jump < node || depth < 0))
            depth = point_at(nesting, jump)->depth;
    }
    return depth;
}

static int32_t depth_after_call(const struct nesting *nesting, uint32_t node)
{
    const struct point *previous = point_at(nesting, node - 1);
    for (const struct way *way = first_way(nesting, previous); way;
         way = way_at(nesting, way->next))
        if (way->kind == WAY_IF_RETURNS && previous->depth != UNKNOWN)
            return previous->depth;
    return -1;
}

/* The evidence for the depth of code that no certain way leads to, the best first. */
enum evidence { AFTER_CALL, BY_SUCCESSORS, BY_JUMPS, NO_EVIDENCE };

static int32_t depth_by(struct nesting *nesting, uint32_t node, enum evidence evidence)
{
    if (evidence == AFTER_CALL)
        return depth_after_call(nesting, node);
    if (!flow_graph_node(&nesting->graph, node)->is_case)
        return -1;
    return evidence == BY_SUCCESSORS ? depth_by_successors(nesting, node)
                                     : depth_by_jumps(nesting, node);
}

static bool find_depths(struct nesting *nesting)
{
    if (!spread(nesting, 0, 0))
        return false;
    for (enum evidence evidence = AFTER_CALL; evidence != NO_EVIDENCE;) {
        bool has_helped = false;
        for (uint32_t i = 1; i < flow_graph_size(&nesting->graph); i++) {
            int32_t depth =
                point_at(nesting, i)->depth == UNKNOWN ? depth_by(nesting, i, evidence) : -1;
            if (depth >= 0 && !spread(nesting, i, depth))
                return false;
            has_helped |= depth >= 0;
        }
        evidence = has_helped ? AFTER_CALL : evidence + 1;
    }
    return !nesting->open.failed;
}

bool nesting_init(struct nesting *nesting, const struct module_code *code,
                  const struct code_part *function, const struct patcher_hooks *hooks)
{
    *nesting = (struct nesting){0};
    if (!flow_graph_init(&nesting->graph, code, function) || !add_points(nesting, hooks))
        return false;
    add_ways(nesting);
    return !nesting->ways.failed && find_depths(nesting);
}

void nesting_deinit(struct nesting *nesting)
{
    flow_graph_deinit(&nesting->graph);
    buffer_deinit(&nesting->points);
    buffer_deinit(&nesting->ways);
    buffer_deinit(&nesting->open);
}

static bool is_computed_jump(const struct nesting *nesting, uint32_t node)
{
    const struct x86_effect *effect = &flow_graph_node(&nesting->graph, node)->effect;
    return effect->flow == X86_JUMP && effect->reference != X86_VALUE &&
           !point_at(nesting, node)->step;
}

static void visit_cases(struct nesting *nesting, int32_t depth)
{
    for (uint32_t i = 0; i < flow_graph_size(&nesting->graph); i++)
        if (flow_graph_node(&nesting->graph, i)->is_case && point_at(nesting, i)->depth >= depth)
            visit(nesting, i, 0);
}

/* Visits all that can follow a node while `depth` calls stay open. True if one of the ways from
 * there closes the last of those without its exit hook. */
static bool search_within(struct nesting *nesting, uint32_t node, int32_t depth, bool may_throw)
{
    bool is_left = false, has_cases = false;
    begin_search(nesting, node);
    for (const struct point *point; (point = take_open(nesting, &node));) {
        if (!has_cases && may_throw && is_computed_jump(nesting, node)) {
            visit_cases(nesting, depth);
            has_cases = true;
        }
        for (const struct way *way = first_way(nesting, point); way;
             way = way_at(nesting, way->next)) {
            if (way->kind >= WAY_THROWN && !may_throw)
                continue;
            if (point_at(nesting, way->to)->depth >= depth)
                visit(nesting, way->to, 0);
            else
                is_left |= point->depth + point->step >= depth;
        }
    }
    return is_left;
}

/* The node of the call that returns to an address, if its depth is known. */
static uint32_t call_before(const struct nesting *nesting, uint64_t site)
{
    for (uint64_t bytes = 1; bytes <= X86_LONGEST_BYTES; bytes++) {
        uint32_t node = flow_graph_node_at(&nesting->graph, site - bytes);
        if (node != FLOW_NO_NODE)
            return is_call(nesting, node) && point_at(nesting, node)->depth != UNKNOWN
                       ? node
                       : FLOW_NO_NODE;
    }
    return FLOW_NO_NODE;
}

enum call_fate nesting_fate(struct nesting *nesting, uint64_t entry_site, uint64_t site)
{
    uint32_t entry = call_before(nesting, entry_site);
    uint32_t call = call_before(nesting, site);
    if (entry == FLOW_NO_NODE || call == FLOW_NO_NODE || point_at(nesting, entry)->step <= 0)
        return CALL_GOES_ON;
    int32_t depth = point_at(nesting, entry)->depth + 1;
    if (point_at(nesting, call)->depth < depth)
        return CALL_ABANDONED;
    /* The call that is open at this depth may be another, of a function that is not recorded. */
    search_within(nesting, entry, depth, true);
    if (point_at(nesting, call)->search != nesting->searches && !nesting->graph.is_opaque &&
        !nesting->open.failed)
        return CALL_ABANDONED;
    return search_within(nesting, call, depth, false) ? CALL_CLEANS_UP : CALL_GOES_ON;
}
