#include "tools/analysis/output/html/timeline/lanes.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/output/html/pruning.h"
#include "tools/analysis/report/execution.h"
#include "tools/analysis/views/views.h"

enum activity { ACTIVITY_RUNNING, ACTIVITY_WAITING, ACTIVITY_TRACER, ACTIVITIES };

/* Steps in a row that look the same. */
struct stretch {
    uint16_t first, end;
    uint8_t percent[ACTIVITIES];
};

struct lane {
    struct buffer stretches, gaps; /* of struct stretch */
    struct replay_totals totals;   /* of the time that is on some path */
    struct replay_totals latest;   /* the part of that in `step`, which has no stretch yet */
    uint32_t step;
};

bool lanes_init(struct lanes *lanes, const struct step_grid *grid)
{
    size_t count = grid->report->profile->thread_count;
    *lanes = (struct lanes){grid, calloc(count + 1, sizeof *lanes->lanes), count};
    return lanes->lanes != NULL;
}

void lanes_deinit(struct lanes *lanes)
{
    for (size_t i = 0; lanes->lanes && i < lanes->count; i++) {
        buffer_deinit(&lanes->lanes[i].stretches);
        buffer_deinit(&lanes->lanes[i].gaps);
    }
    free(lanes->lanes);
}

static bool add_stretch(struct buffer *list, struct stretch next)
{
    struct stretch *last =
        list->bytes ? (struct stretch *)(void *)(list->data + list->bytes) - 1 : NULL;
    if (last && last->first <= next.first && last->end >= next.first &&
        memcmp(last->percent, next.percent, ACTIVITIES) == 0)
        last->end = next.end > last->end ? next.end : last->end;
    else
        buffer_put(list, &next, sizeof next);
    return !list->failed;
}

static struct times times_on(const struct lanes *lanes, size_t thread,
                             const struct replay_totals *totals)
{
    uint32_t process = lanes->grid->report->profile->threads[thread].process;
    return net_time_of_thread(&lanes->grid->timings[process], totals);
}

/* The percentage is rounded up, so that even the shortest activity is visible. */
static uint8_t percent_of(uint64_t ns, uint64_t width_ns)
{
    return (uint8_t)(ns < width_ns ? ((__uint128_t)ns * 100 + width_ns - 1) / width_ns : 100);
}

static bool end_step(struct lanes *lanes, size_t thread)
{
    struct lane *lane = &lanes->lanes[thread];
    struct times times = times_on(lanes, thread, &lane->latest);
    uint64_t width_ns = lanes->grid->steps.width_ns;
    replay_totals_add(&lane->totals, &lane->latest);
    lane->latest = (struct replay_totals){0};
    struct stretch stretch = {
        (uint16_t)lane->step,
        (uint16_t)(lane->step + 1),
        {percent_of(times.net_ns - times.waiting_ns, width_ns),
         percent_of(times.waiting_ns, width_ns),
         (uint8_t)(100 - percent_of(less(width_ns, times.raw_ns - times.net_ns), width_ns))}};
    return !times.raw_ns || add_stretch(&lane->stretches, stretch);
}

bool lanes_add_slice(struct lanes *lanes, const struct slice *slice)
{
    if (slice->thread == PROFILE_NONE)
        return true;
    struct lane *lane = &lanes->lanes[slice->thread];
    if (slice->step > lane->step) {
        if (!end_step(lanes, slice->thread))
            return false;
        lane->step = slice->step;
    }
    for (const struct slice_part *part = slice->parts; part < slice->parts + slice->count; part++) {
        const struct slice_node *node = slice_node_at(&lanes->grid->nodes, part->node);
        bool is_outermost = !slice_node_at(&lanes->grid->nodes, node->parent)->is_charged;
        if (!node->is_charged)
            continue;
        struct replay_totals *sum = &lane->latest;
        sum->calls += part->calls;
        sum->untimed_calls += node->is_timed ? 0 : part->calls;
        sum->outermost_timed_calls += is_outermost ? part->calls : 0;
        sum->spared_shares += part->spared_shares;
        sum->value_units += part->value_units;
        sum->ticks += part->ticks;
        sum->stall_ticks += part->stall_ticks;
        sum->wait_ticks += part->wait_ticks;
        wait_parts_add(&sum->wait_parts, part->wait_parts);
    }
    return true;
}

bool lanes_add_gap(struct lanes *lanes, const struct profile_span *gap)
{
    const struct steps *steps = &lanes->grid->steps;
    return add_stretch(&lanes->lanes[gap->thread].gaps,
                       (struct stretch){.first = (uint16_t)step_at(steps, gap->start_ns),
                                        .end = (uint16_t)(step_at(steps, gap->end_ns) + 1)});
}

/* Writes each `group` of stretches as one, with their mean percentages. */
static void put_stretches(struct page_data *data, const char *key, const struct buffer *list,
                          size_t group)
{
    const struct stretch *stretches = (const void *)list->data;
    size_t count = list->bytes / sizeof *stretches;
    data_open(data, key, "[");
    for (size_t first = 0, end; first < count; first = end) {
        end = first + group < count ? first + group : count;
        uint64_t steps = less(stretches[end - 1].end, stretches[first].first + 1u) + 1;
        data_integer(data, NULL, stretches[first].first);
        data_integer(data, NULL, steps);
        for (size_t kind = 0; kind < ACTIVITIES; kind++) {
            uint64_t sum = 0;
            for (size_t i = first; i < end; i++)
                sum += stretches[i].percent[kind] * less(stretches[i].end, stretches[i].first);
            data_integer(data, NULL, (sum + steps - 1) / steps);
        }
    }
    data_close(data, "]");
}

static void put_lane(struct page_data *data, const struct lane *lane, const struct row *row,
                     size_t most_stretches)
{
    struct buffer name = {0};
    put_thread_label(data->report->profile, row->subject, &name);
    size_t group = lane->stretches.bytes / sizeof(struct stretch) / (most_stretches + 1) + 1;
    data_open(data, NULL, "{");
    data_integer(data, "thread", row->subject);
    data_built_text(data, "name", &name);
    const struct profile *profile = data->report->profile;
    const struct profile_process *process =
        &profile->processes[profile->threads[row->subject].process];
    if (shows_rank(profile, process))
        data_integer(data, "rank", process->rank.number);
    data_row(data, "row", row);
    data_flag(data, "isCoarse", group > 1);
    put_stretches(data, "activity", &lane->stretches, group);
    put_stretches(data, "gaps", &lane->gaps, 1);
    data_close(data, "}");
}

/* The totals of threads stay as they were recorded when --focus or --exclude leaves time out. */
static bool paths_lack_time(const struct report *report)
{
    uint64_t raw_ns = 0;
    for (size_t i = 0; i < report->profile->process_count; i++)
        raw_ns += report->profile->processes[i].totals.raw_ns;
    return raw_ns != report->total.exclusive.raw_ns;
}

/* Fills in the weight of each row of --by-thread. Returns how many stretches the lanes have. */
static size_t weigh_rows(struct page_data *data, struct lanes *lanes, struct report *threads,
                         double *weights)
{
    bool is_narrowed = paths_lack_time(data->report);
    size_t stretches = 0;
    for (size_t i = 0; i < threads->row_count; i++) {
        struct row *row = &threads->rows[i];
        const struct lane *lane = &lanes->lanes[row->subject];
        data->json.failed |= !end_step(lanes, row->subject);
        if (is_narrowed) {
            row->inclusive = row->exclusive = times_on(lanes, row->subject, &lane->totals);
            row->open &= row->inclusive.raw_ns > 0;
        }
        stretches += lane->stretches.bytes / sizeof(struct stretch);
        weights[i] = row->inclusive.raw_ns ? weight_of(data->report, &row->inclusive) : NEVER_KEPT;
    }
    return stretches;
}

void put_lanes(struct page_data *data, struct lanes *lanes, size_t limit, size_t stretch_limit)
{
    struct report threads;
    bool is_made = data_report(data, &threads, &VIEW_BY_THREAD);
    size_t count = threads.row_count, pruned = 0;
    double *weights = is_made ? data_allocate(data, count, sizeof *weights) : NULL;
    size_t most = weights && weigh_rows(data, lanes, &threads, weights) > stretch_limit
                      ? stretch_limit / (count < limit ? count : limit)
                      : stretch_limit;
    bool *kept = weights ? keep_heaviest(weights, count, limit) : NULL;
    data->json.failed |= !kept;
    data_open(data, "lanes", "[");
    for (size_t i = 0; kept && i < count; i++) {
        pruned += !kept[i] && weights[i] != NEVER_KEPT;
        if (kept[i])
            put_lane(data, &lanes->lanes[threads.rows[i].subject], &threads.rows[i], most);
    }
    data_close(data, "]");
    data_integer(data, "prunedLanes", pruned);
    free(kept);
    free(weights);
    report_deinit(&threads);
}
