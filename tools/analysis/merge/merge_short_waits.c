/* A wait of a few microseconds is too short for the runtime to notice, so it counts as running.
 * Where that gives a thread more running time than it has CPU time, the excess is turned into
 * waiting. The trace does not say in which calls it arose. But a function that has many short waits
 * also has some longer ones, so each path takes a share by the waiting that it is known to have. */
#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/merge/trace_merge.h"
#include "tools/analysis/model/path_order.h"

/* How the excess is divided among the paths. */
struct division {
    uint64_t excess_ns;
    bool goes_by_waiting; /* otherwise too few paths have waited, and it goes by running time */
    uint64_t weights;     /* of all paths */
};

static uint64_t excess_of(const struct trace_merge *merge, const struct thread_record *record,
                          const struct profile_totals *totals)
{
    return outside_excess_ns(&merge->outside, record, less(totals->net_ns, totals->waiting_ns));
}

/* Added waiting is taken to be of the same kinds as that which was seen. */
static struct wait_parts parts_like(struct wait_parts seen, uint64_t seen_ns, uint64_t added_ns)
{
    if (!seen_ns)
        return (struct wait_parts){0};
    uint64_t blocked = part_of(added_ns, seen.blocked, seen_ns);
    return (struct wait_parts){
        .blocked = blocked,
        .preempted = part_of(added_ns, seen.blocked + seen.preempted, seen_ns) - blocked};
}

void merge_short_waits_of_thread(const struct trace_merge *merge,
                                 const struct thread_record *record, struct profile_totals *totals)
{
    uint64_t excess_ns = excess_of(merge, record, totals);
    wait_parts_add(&totals->waiting_parts,
                   parts_like(totals->waiting_parts, totals->waiting_ns, excess_ns));
    totals->waiting_ns += excess_ns;
}

static uint64_t weight_of(const struct times *own, bool goes_by_waiting)
{
    uint64_t running_ns = less(own->net_ns, own->waiting_ns);
    return goes_by_waiting && own->waiting_ns < running_ns ? own->waiting_ns : running_ns;
}

static uint64_t weights_of(const struct packed_array *paths, size_t count, bool goes_by_waiting)
{
    uint64_t sum = 0;
    struct profile_path path;
    for (size_t i = 0; i < count; i++) {
        packed_array_get(paths, i, &path);
        sum += weight_of(&path.exclusive, goes_by_waiting);
    }
    return sum;
}

static uint64_t all_weights(const struct trace_merge *merge, bool goes_by_waiting)
{
    const struct path_sums *sums = &merge->tally->sums;
    const struct totals *totals = &merge->trace->file.totals;
    return weights_of(&sums->settled, sums->index.count, goes_by_waiting) +
           weights_of(&totals->paths, totals->path_count, goes_by_waiting);
}

/* Gives each path its share, callees first. The parents are those of `index`, or if that is NULL,
 * those that the paths name. Shares are taken of what is left, so they add up exactly, but their
 * rounding depends on the order. */
static bool divide(struct division *left, struct packed_array *paths, size_t count,
                   const struct path_index *index)
{
    struct packed_array from_callees = PACKED_ARRAY_OF(struct times);
    struct path_order order = {.count = (uint32_t)count};
    bool ok = !index || path_order_find(&order, index);
    free(order.places);
    for (size_t place = order.count; ok && place-- > 0;) {
        size_t i = index ? order.rows[place] : place;
        struct profile_path path;
        struct times own = {0}, added, callers;
        packed_array_get(paths, i, &path);
        uint64_t weight = weight_of(&path.exclusive, left->goes_by_waiting);
        own.waiting_ns = part_of(weight, left->excess_ns, left->weights);
        own.waiting_parts =
            parts_like(path.exclusive.waiting_parts, path.exclusive.waiting_ns, own.waiting_ns);
        left->excess_ns -= own.waiting_ns;
        left->weights -= weight;
        times_add(packed_array_take(&from_callees, i, &added), &own);
        times_add(&path.exclusive, &own);
        times_add(&path.inclusive, &added);
        ok = packed_array_put(paths, i, &path);
        uint32_t parent = index ? path_index_key(index, (uint32_t)i).parent : path.parent;
        if (ok && parent != PROFILE_NONE) {
            times_add(packed_array_get(&from_callees, parent, &callers), &added);
            ok = packed_array_put(&from_callees, parent, &callers);
        }
    }
    packed_array_deinit(&from_callees);
    free(order.rows);
    return ok;
}

bool merge_short_waits_of_paths(struct trace_merge *merge)
{
    struct trace_file *file = &merge->trace->file;
    struct division division = {0};
    for (size_t i = 0; !file->combined.processes.bytes && i < file->catalog.threads.count; i++) {
        const struct thread_record *record = keyed_table_item(&file->catalog.threads, i);
        struct profile_totals totals = merge_totals_of_thread(merge, record->id);
        division.excess_ns += excess_of(merge, record, &totals);
    }
    if (!division.excess_ns)
        return true;
    division.goes_by_waiting = all_weights(merge, true) >= division.excess_ns;
    division.weights = all_weights(merge, division.goes_by_waiting);
    struct path_sums *sums = &merge->tally->sums;
    return divide(&division, &sums->settled, sums->index.count, &sums->index) &&
           divide(&division, &file->totals.paths, file->totals.path_count, NULL);
}
