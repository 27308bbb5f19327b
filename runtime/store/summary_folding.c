#include "runtime/store/summary_folding.h"

#include <string.h>

#include "runtime/state/heap.h"

struct visit {
    uint32_t first_child, next_sibling;
    uint32_t row; /* of a node that is folded */
};

/* By how much the margins of a node that stays have shrunk, now that it lacks some callees. */
struct lost_margins {
    struct margins exclusive, inclusive;
};

struct fold {
    struct folding *folding;
    struct path_tree *tree;
    uint32_t kept;
    struct path_time *times;
    struct visit *visits;
    uint32_t *open_frames; /* by function id: how often it is on the path that the walk is at */
};

/* NULL without memory. */
static struct folded_row *row_for(struct fold *fold, uint32_t node)
{
    struct folding *folding = fold->folding;
    uint32_t parent = fold->tree->nodes[node].parent;
    struct folded_row place = {parent, .labels = path_node_labels(&fold->tree->nodes[node])};
    if (parent >= fold->kept) {
        fold->visits[node].row = fold->visits[parent].row;
    } else {
        uint64_t *row = map_at(&folding->row_of_place, ((uint64_t)place.labels << 32 | parent) + 1);
        if (row && !*row) {
            buffer_put(&folding->rows, &place, sizeof place);
            *row = folding->rows.bytes / sizeof place;
        }
        if (!row || folding->rows.failed)
            return NULL;
        fold->visits[node].row = (uint32_t)*row - 1;
    }
    return (struct folded_row *)folding->rows.data + fold->visits[node].row;
}

static bool fold_node(struct fold *fold, uint32_t index, bool is_outermost_of_function)
{
    const struct path_node *node = &fold->tree->nodes[index];
    struct folded_row *row = row_for(fold, index);
    if (!row || path_node_labels(node))
        return row != NULL;
    struct folded_function *function =
        (struct folded_function *)fold->folding->functions.data + node->frame / 2;
    uint64_t untimed_calls = path_node_is_timed(node) ? 0 : node->calls;
    row->calls += node->calls;
    row->untimed_calls += untimed_calls;
    times_add(&row->time, &fold->times[index].exclusive);
    function->calls += node->calls;
    function->untimed_calls += untimed_calls;
    times_add(&function->exclusive, &fold->times[index].exclusive);
    if (is_outermost_of_function)
        times_add(&function->inclusive, &fold->times[index].inclusive);
    return true;
}

static uint32_t *open_frames_of(const struct fold *fold, uint32_t index)
{
    const struct path_node *node = &fold->tree->nodes[index];
    return &fold->open_frames[path_node_labels(node) ? 0 : node->frame / 2];
}

/* Goes through the tree depth first. Under recursion, only the outermost call of a function adds to
 * its inclusive time. */
static bool walk(struct fold *fold)
{
    const struct path_node *nodes = fold->tree->nodes;
    struct visit *visits = fold->visits;
    for (uint32_t i = 1; i < fold->tree->count; i++) {
        visits[i].next_sibling = visits[nodes[i].parent].first_child;
        visits[nodes[i].parent].first_child = i;
    }
    for (uint32_t i = visits[PATH_EMPTY].first_child; i != PATH_EMPTY;) {
        bool is_outermost = (*open_frames_of(fold, i))++ == 0;
        if (i >= fold->kept && !fold_node(fold, i, is_outermost))
            return false;
        uint32_t next = visits[i].first_child;
        for (; !next && i != PATH_EMPTY; i = nodes[i].parent) {
            --*open_frames_of(fold, i);
            next = visits[i].next_sibling;
        }
        i = next;
    }
    return true;
}

static void add_loss(struct margins *lost, struct margins was, struct margins is)
{
    lost->below_ns += was.below_ns > is.below_ns ? was.below_ns - is.below_ns : 0;
    lost->above_ns += was.above_ns > is.above_ns ? was.above_ns - is.above_ns : 0;
}

/* A node's exclusive time depends on its callees: it pays for their hooks, and holds the time of
 * the untimed ones. This corrects each node that stays for the callees that it has lost. */
static bool keep_own_times(struct fold *fold, const struct timing *timing)
{
    struct path_time *after = heap_allocate(fold->kept * sizeof *after);
    double unpaid_ticks;
    bool is_done = after && net_time_of_paths(timing, fold->tree, after, &unpaid_ticks);
    for (uint32_t i = 1; is_done && i < fold->kept; i++) {
        struct times was = fold->times[i].exclusive;
        struct times is = after[i].exclusive;
        int64_t cost = (int64_t)((was.raw_ns - was.net_ns) - (is.raw_ns - is.net_ns));
        fold->tree->nodes[i].ticks += was.raw_ns - is.raw_ns;
        fold->tree->details[i].wait_ticks += was.waiting_ns - is.waiting_ns;
        wait_parts_add(&fold->tree->details[i].wait_parts, was.waiting_parts);
        wait_parts_subtract(&fold->tree->details[i].wait_parts, is.waiting_parts);
        fold->tree->details[i].stall_ticks += cost > 0 ? (uint64_t)cost : 0;
    }
    is_done = is_done && net_time_of_paths(timing, fold->tree, after, &unpaid_ticks);
    struct lost_margins *lost = (void *)fold->folding->lost_margins.data;
    for (uint32_t i = 1; is_done && i < fold->kept; i++) {
        add_loss(&lost[i].exclusive, fold->times[i].exclusive.margins, after[i].exclusive.margins);
        add_loss(&lost[i].inclusive, fold->times[i].inclusive.margins, after[i].inclusive.margins);
    }
    heap_free(after, fold->kept * sizeof *after);
    return is_done;
}

static bool cover(struct buffer *list, size_t all_bytes)
{
    size_t bytes = all_bytes - list->bytes;
    void *room = bytes ? buffer_reserve(list, bytes) : NULL;
    if (room) {
        memset(room, 0, bytes);
        list->bytes += bytes;
    }
    return !list->failed;
}

void folding_restore_margins(const struct folding *folding, const struct timing *timing,
                             struct path_time *times)
{
    const struct lost_margins *lost = (const void *)folding->lost_margins.data;
    for (size_t i = 0; i < folding->lost_margins.bytes / sizeof *lost; i++) {
        margins_add(&times[i].exclusive.margins, margins_from_ticks(timing, lost[i].exclusive));
        margins_add(&times[i].inclusive.margins, margins_from_ticks(timing, lost[i].inclusive));
    }
}

bool folding_run(struct folding *folding, struct path_tree *tree, struct call_timer *timer,
                 const struct timing *in_ticks, uint32_t count, uint32_t last_function_id)
{
    size_t nodes = tree->count;
    size_t functions = (size_t)last_function_id + 1;
    struct fold fold = {folding,
                        tree,
                        count,
                        heap_allocate(nodes * sizeof *fold.times),
                        heap_allocate(nodes * sizeof *fold.visits),
                        heap_allocate(functions * sizeof *fold.open_frames)};
    double unpaid_ticks;
    bool is_done = fold.times && fold.visits && fold.open_frames &&
                   cover(&folding->functions, functions * sizeof(struct folded_function)) &&
                   cover(&folding->lost_margins, count * sizeof(struct lost_margins)) &&
                   net_time_of_paths(in_ticks, tree, fold.times, &unpaid_ticks) && walk(&fold) &&
                   call_timer_forget_nodes(timer, tree, count);
    if (is_done)
        path_tree_truncate(tree, count);
    is_done = is_done && keep_own_times(&fold, in_ticks);
    heap_free(fold.times, nodes * sizeof *fold.times);
    heap_free(fold.visits, nodes * sizeof *fold.visits);
    heap_free(fold.open_frames, functions * sizeof *fold.open_frames);
    return is_done;
}
