#include "runtime/patch/x86/nesting.h"

#include "runtime/patch/x86/hook_sites.h"
#include "runtime/patch/x86/jump_tables.h"

#define UNKNOWN INT32_MAX

struct point {
    int32_t depth;           /* how many calls are open just before the instruction, or UNKNOWN */
    int32_t step;            /* 1 for an entry hook, and -1 for an exit hook */
    uint32_t search;         /* the number of the last search that got here */
    uint32_t first_way;      /* its index plus 1, or 0 for none */
    uint32_t callers_search; /* the same for mark_callers_cleanup */
    int32_t inner_calls;     /* how many calls the cleanup code has open here */
    bool may_be_dead;        /* it is a call, or leads on from one and does nothing else */
};

/* The ways that do not certainly exist give a depth only to code that has none yet. They come in
 * the order of their trustworthiness. */
enum way_kind {
    WAY_CERTAIN,
    WAY_THROWN,
    WAY_TO_CASE,
    WAY_IF_RETURNS, /* from a call that may never return, into code that has other ways in */
    WAY_IF_THROWS,  /* from a call that may only happen to lie between two that throw */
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

static bool is_thrown(const struct way *way)
{
    return way->kind == WAY_THROWN || way->kind == WAY_IF_THROWS;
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

/* Whether the call at this node, or the last one before it, may return. */
static bool may_return(const struct nesting *nesting, uint32_t node)
{
    while (!is_call(nesting, node))
        node--;
    return module_code_may_return(nesting->graph.code,
                                  &flow_graph_node(&nesting->graph, node)->effect);
}

static void add_edges_to(struct nesting *nesting, uint32_t to)
{
    const struct flow_edge *edges = (const struct flow_edge *)nesting->graph.edges.data;
    for (uint32_t edge = flow_graph_node(&nesting->graph, to)->first_edge; edge;
         edge = edges[edge - 1].next) {
        uint32_t from = edges[edge - 1].from;
        enum way_kind kind = point_at(nesting, from)->may_be_dead ? WAY_IF_RETURNS : WAY_CERTAIN;
        if (is_call(nesting, from))
            kind = flow_graph_node(&nesting->graph, from)->may_throw ? WAY_THROWN : WAY_IF_THROWS;
        if (kind != WAY_IF_RETURNS || may_return(nesting, from))
            add_way(nesting, from, to, kind);
    }
}

static bool has_other_ways_in(const struct flow_node *node)
{
    return node->first_edge || node->is_case;
}

/* After a call that never returns comes any other code, perhaps behind padding or a jump. */
static void add_ways(struct nesting *nesting)
{
    uint32_t count = flow_graph_size(&nesting->graph);
    for (uint32_t i = 0; i < count; i++) {
        const struct flow_node *node = flow_graph_node(&nesting->graph, i);
        struct point *point = point_at(nesting, i);
        bool follows_call = node->follows_previous && point[-1].may_be_dead;
        bool does_nothing = node->effect.is_padding ||
                            (node->effect.flow == X86_JUMP && node->effect.reference == X86_VALUE);
        point->may_be_dead =
            !point->step &&
            (is_call(nesting, i) || (follows_call && does_nothing && !has_other_ways_in(node)));
        if (!node->follows_previous)
            continue;
        if (!follows_call || !has_other_ways_in(node))
            add_way(nesting, i - 1, i, WAY_CERTAIN);
        else if (!node->is_landing_pad)
            add_way(nesting, i - 1, i, WAY_IF_RETURNS);
    }
    for (uint32_t i = 0; i < count; i++)
        add_edges_to(nesting, i);
}

static bool add_cases(struct nesting *nesting)
{
    struct buffer cases = {0};
    jump_tables_find(&nesting->graph, &cases);
    for (size_t at = 0; at < cases.bytes; at += sizeof(struct jump_case)) {
        const struct jump_case *found = (const void *)(cases.data + at);
        if (found->target != FLOW_NO_NODE)
            add_way(nesting, found->jump, found->target, WAY_TO_CASE);
        else if (!point_at(nesting, found->jump)->step)
            nesting->graph.is_opaque = true;
    }
    bool is_done = !cases.failed;
    buffer_deinit(&cases);
    return is_done;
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

/* Follows the ways of one kind into code that has no depth yet. */
static bool follow(struct nesting *nesting, enum way_kind kind, bool *has_helped)
{
    for (uint32_t i = 0; i < flow_graph_size(&nesting->graph); i++) {
        const struct point *point = point_at(nesting, i);
        for (const struct way *way = first_way(nesting, point); way && point->depth != UNKNOWN;
             way = way_at(nesting, way->next)) {
            if (way->kind != kind || point_at(nesting, way->to)->depth != UNKNOWN)
                continue;
            *has_helped = true;
            if (!spread(nesting, way->to, point->depth))
                return false;
        }
    }
    return true;
}

static bool find_depths(struct nesting *nesting)
{
    if (!spread(nesting, 0, 0))
        return false;
    for (enum way_kind kind = WAY_TO_CASE; kind <= WAY_IF_RETURNS;) {
        bool has_helped = false;
        if (!follow(nesting, kind, &has_helped))
            return false;
        kind = has_helped ? WAY_TO_CASE : kind + 1;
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
    return add_cases(nesting) && !nesting->ways.failed && find_depths(nesting);
}

void nesting_deinit(struct nesting *nesting)
{
    flow_graph_deinit(&nesting->graph);
    buffer_deinit(&nesting->points);
    buffer_deinit(&nesting->ways);
    buffer_deinit(&nesting->open);
}

static void visit(struct nesting *nesting, uint32_t node)
{
    if (point_at(nesting, node)->search == nesting->searches)
        return;
    point_at(nesting, node)->search = nesting->searches;
    buffer_put(&nesting->open, &node, sizeof node);
}

/* Visits all that can follow a node while `depth` calls stay open. True if one of the ways from
 * there closes the last of those without its exit hook. */
static bool search_within(struct nesting *nesting, uint32_t node, int32_t depth, bool may_throw)
{
    bool is_left = false;
    nesting->searches++;
    visit(nesting, node);
    for (const struct point *point; (point = take_open(nesting, &node));) {
        for (const struct way *way = first_way(nesting, point); way;
             way = way_at(nesting, way->next)) {
            if (is_thrown(way) && !may_throw)
                continue;
            if (point_at(nesting, way->to)->depth >= depth)
                visit(nesting, way->to);
            else
                is_left |= point->depth + point->step >= depth && way->kind != WAY_TO_CASE;
        }
    }
    return is_left;
}

/* Marks the code that would run if an entry hook threw, which is the cleanup of that call's
 * callers. Returns the mark, or 0 if there is no such code. */
static uint32_t mark_callers_cleanup(struct nesting *nesting, uint32_t entry)
{
    point_at(nesting, entry)->search = ++nesting->searches;
    for (const struct way *way = first_way(nesting, point_at(nesting, entry)); way;
         way = way_at(nesting, way->next))
        if (is_thrown(way))
            visit(nesting, way->to);
    uint32_t mark = nesting->open.bytes ? nesting->searches : 0, node;
    for (struct point *point; (point = take_open(nesting, &node));) {
        point->callers_search = mark;
        for (const struct way *way = first_way(nesting, point); way;
             way = way_at(nesting, way->next))
            if (!is_thrown(way))
                visit(nesting, way->to);
    }
    return mark;
}

static void visit_cleanup(struct nesting *nesting, uint32_t node, int32_t inner_calls)
{
    if (point_at(nesting, node)->search != nesting->searches)
        point_at(nesting, node)->inner_calls = inner_calls;
    visit(nesting, node);
}

/* Follows the open nodes through cleanup code, up to that with the callers' mark or to an exit hook
 * that ends the call. True if it has come to the former. */
static bool search_cleanup(struct nesting *nesting, uint32_t mark)
{
    bool meets_callers = false;
    uint32_t node;
    for (struct point *point; (point = take_open(nesting, &node));) {
        int32_t inner_calls = point->inner_calls + point->step;
        if (mark && point->callers_search == mark) {
            point->search = 0;
            meets_callers = true;
            continue;
        }
        for (const struct way *way = first_way(nesting, point); way && inner_calls >= 0;
             way = way_at(nesting, way->next))
            if (way->kind == WAY_CERTAIN ||
                (way->kind == WAY_IF_RETURNS && may_return(nesting, node)))
                visit_cleanup(nesting, way->to, inner_calls);
    }
    return meets_callers;
}

/* A compiler may merge the cleanup code of a call with equal code of another that lies less deep,
 * so the depth there says too little. The call's own cleanup is what its landing pads lead to
 * before they meet the cleanup of its callers. If they never meet that, the compiler has copied it,
 * and only the depth is left to go by. */
static bool is_merged_cleanup(struct nesting *nesting, uint32_t entry, uint32_t call, int32_t depth)
{
    uint32_t mark = mark_callers_cleanup(nesting, entry);
    search_within(nesting, entry, depth, true);
    uint32_t inside = nesting->searches++;
    struct buffer pads = {0};
    for (uint32_t node = 0; node < flow_graph_size(&nesting->graph); node++) {
        const struct point *point = point_at(nesting, node);
        for (const struct way *way = first_way(nesting, point);
             way && node != entry && point->search == inside; way = way_at(nesting, way->next))
            if (is_thrown(way) && point->depth - (point->step < 0) >= depth)
                buffer_put(&pads, &way->to, sizeof way->to);
    }
    for (size_t at = 0; at < pads.bytes; at += sizeof(uint32_t))
        visit_cleanup(nesting, *(const uint32_t *)(pads.data + at), 0);
    buffer_deinit(&pads);
    search_cleanup(nesting, mark);
    if (point_at(nesting, call)->search != nesting->searches)
        return false;
    nesting->searches++;
    visit(nesting, call);
    return search_cleanup(nesting, mark) || !mark;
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
        return is_merged_cleanup(nesting, entry, call, depth) ? CALL_CLEANS_UP : CALL_ABANDONED;
    /* The call that is open at this depth may be another, of a function that is not recorded. */
    search_within(nesting, entry, depth, true);
    if (point_at(nesting, call)->search != nesting->searches && !nesting->graph.is_opaque &&
        !nesting->open.failed)
        return CALL_ABANDONED;
    return search_within(nesting, call, depth, false) ? CALL_CLEANS_UP : CALL_GOES_ON;
}
