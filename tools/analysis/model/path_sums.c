#include "tools/analysis/model/path_sums.h"

#include "tools/analysis/base/packed_durations.h"
#include "tools/analysis/model/path_table.h"

struct figures {
    uint64_t calls, ticks, stall_ticks, wait_ticks, spared_shares, value_units;
    struct wait_parts wait_parts;
    struct histogram durations;
};

/* What a path has collected from those of its children that are settled. */
struct from_callees {
    struct subtree subtree;
    struct times inclusive;
};

/* Callees mostly follow their caller closely, so what it collects from them seldom has to leave a
 * small cache. That spares packing it again for each of them. */
enum { CACHED_CALLERS = 256 };

struct callers {
    struct cached_caller {
        uint32_t path; /* plus 1, or 0 for none */
        struct from_callees sums;
    } cache[CACHED_CALLERS];
    struct packed_array others;
};

void path_sums_init(struct path_sums *sums)
{
    *sums = (struct path_sums){.figures = PACKED_ARRAY_OF(struct figures),
                               .settled = PACKED_ARRAY_OF(struct profile_path)};
    path_index_init(&sums->index);
}

void path_sums_deinit(struct path_sums *sums)
{
    packed_array_deinit_durations(&sums->figures, offsetof(struct figures, durations));
    packed_array_deinit_durations(&sums->settled, offsetof(struct profile_path, durations));
    path_index_deinit(&sums->index);
}

static const struct histogram *durations_of(const struct call_timer *timer, uint32_t node)
{
    return timer && node < timer->histogram_count && timer->histograms[node].used
               ? &timer->histograms[node]
               : NULL;
}

static bool add_node(struct path_sums *sums, uint32_t path, const struct path_tree *tree,
                     uint32_t node, const struct histogram *durations)
{
    struct figures sum;
    packed_array_get(&sums->figures, path, &sum);
    sum.calls += tree->nodes[node].calls;
    sum.ticks += tree->nodes[node].ticks;
    sum.spared_shares += tree->details[node].spared_shares;
    sum.value_units += tree->details[node].value_units;
    sum.stall_ticks += tree->details[node].stall_ticks;
    sum.wait_ticks += tree->details[node].wait_ticks;
    wait_parts_add(&sum.wait_parts, tree->details[node].wait_parts);
    return packed_array_put_merging(&sums->figures, path, &sum, &sum.durations, durations);
}

bool path_sums_add(struct path_sums *sums, const struct path_tree *tree,
                   const struct call_timer *timer, uint32_t *places)
{
    for (uint32_t i = tree->count - 1; i > PATH_EMPTY; i--) {
        const struct path_node *node = &tree->nodes[i];
        places[i] |= node->calls || node->ticks || tree->details[i].spared_shares ||
                     tree->details[i].value_units || durations_of(timer, i);
        places[node->parent] |= places[i];
        if (!path_node_labels(node) && sums->last_function < node->frame / 2)
            sums->last_function = node->frame / 2;
    }
    places[PATH_EMPTY] = PATH_EMPTY;
    bool are_new = sums->index.count == 1 && !sums->index.slots;
    for (uint32_t i = 1; i < tree->count; i++) {
        const struct path_node *node = &tree->nodes[i];
        if (!places[i])
            continue;
        places[i] = (are_new ? path_index_append
                             : path_index_child)(&sums->index, places[node->parent], node->frame);
        if (places[i] == PATH_EMPTY || !add_node(sums, places[i], tree, i, durations_of(timer, i)))
            return false;
    }
    return true;
}

/* Returns NULL without memory. */
static struct from_callees *find_caller(struct callers *callers, uint32_t path)
{
    struct cached_caller *cached = &callers->cache[path % CACHED_CALLERS];
    if (cached->path != path + 1) {
        if (cached->path && !packed_array_put(&callers->others, cached->path - 1, &cached->sums))
            return NULL;
        packed_array_take(&callers->others, path, &cached->sums);
        cached->path = path + 1;
    }
    return &cached->sums;
}

static void take_caller(struct callers *callers, uint32_t path, struct from_callees *sums)
{
    struct cached_caller *cached = &callers->cache[path % CACHED_CALLERS];
    if (cached->path != path + 1) {
        packed_array_take(&callers->others, path, sums);
        return;
    }
    *sums = cached->sums;
    cached->path = 0;
}

static bool settle_path(struct path_sums *sums, const struct timing *timing, uint32_t path,
                        struct callers *callers)
{
    struct path_key key = path_index_key(&sums->index, path);
    struct from_callees own;
    take_caller(callers, path, &own);
    struct from_callees *caller = find_caller(callers, key.parent);
    if (!caller)
        return false;
    struct figures figures;
    packed_array_take(&sums->figures, path, &figures);
    struct path_node node = {.frame = key.frame, .calls = figures.calls, .ticks = figures.ticks};
    struct path_details details = {.stall_ticks = figures.stall_ticks,
                                   .spared_shares = figures.spared_shares,
                                   .value_units = figures.value_units,
                                   .wait_ticks = figures.wait_ticks,
                                   .wait_parts = figures.wait_parts};
    struct path_time time = {.inclusive = own.inclusive};
    net_time_of_node(timing, &node, &details, &own.subtree, &time, &caller->subtree,
                     &caller->inclusive);
    struct profile_path settled = {.calls = node.calls,
                                   .untimed_calls = path_node_is_timed(&node) ? 0 : node.calls,
                                   .inclusive = time.inclusive,
                                   .exclusive = time.exclusive,
                                   .durations = figures.durations};
    if (packed_array_put(&sums->settled, path, &settled))
        return true;
    histogram_deinit(&figures.durations);
    return false;
}

bool path_sums_settle(struct path_sums *sums, const struct timing *timing, double *unpaid_ticks)
{
    path_index_drop_slots(&sums->index);
    struct callers callers = {.others = PACKED_ARRAY_OF(struct from_callees)};
    bool ok = true;
    for (uint32_t path = sums->index.count - 1; ok && path > PATH_EMPTY; path--)
        ok = settle_path(sums, timing, path, &callers);
    struct from_callees of_roots;
    take_caller(&callers, PATH_EMPTY, &of_roots);
    *unpaid_ticks = of_roots.subtree.charges.carried_ticks;
    packed_array_deinit(&callers.others);
    return ok;
}

struct profile_path path_sums_take(struct path_sums *sums, uint32_t path)
{
    struct profile_path figures;
    packed_array_take(&sums->settled, path, &figures);
    return figures;
}
