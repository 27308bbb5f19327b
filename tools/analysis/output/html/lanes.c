#include "tools/analysis/output/html/lanes.h"

#include <stdlib.h>

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/report/execution.h"

enum { MAX_BUSY_LANES = 48, MAX_WAITING_LANES = 16 };

/* The busy lanes and the waiting lanes each end with a shared lane, for the threads that got none
 * of their own. */
enum { MAX_LANES = MAX_BUSY_LANES + 1 + MAX_WAITING_LANES + 1 };

/* A thread counts as waiting if it runs for less than a 10th of its own time, and for less than a
 * 20th of the running time of the busiest thread. */
enum { WAITING_OWN_PART = 10, WAITING_BUSIEST_PART = 20 };

struct lane {
    uint32_t thread; /* PROFILE_NONE if several threads share the lane */
    bool is_waiting, has_roots;
    uint64_t threads, calls;
    struct times times;
};

struct lane_bucket {
    uint64_t root_ns, waiting_ns, gap_ns;
    uint64_t labelled_ns; /* used instead of root_ns if --label leaves out the outermost calls */
};

struct drawn_call {
    uint32_t lane, path;
    uint64_t start_ns, ns;
    uint64_t switched_out_ns; /* the part of `ns` in which another fiber ran */
    bool is_cut;
};

struct ranked_thread {
    uint32_t thread;
    uint64_t running_ns;
};

static int compare_running(const void *left, const void *right)
{
    const struct ranked_thread *a = left, *b = right;
    if (a->running_ns != b->running_ns)
        return a->running_ns < b->running_ns ? 1 : -1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

static void assign_lanes(struct lanes *lanes, const struct ranked_thread *ranked, bool waiting)
{
    size_t end = lanes->count + (waiting ? MAX_WAITING_LANES : MAX_BUSY_LANES);
    for (size_t i = 0; i < lanes->profile->thread_count; i++) {
        const struct profile_thread *thread = &lanes->profile->threads[ranked[i].thread];
        const struct profile_totals *totals = &thread->totals;
        bool is_waiting = ranked[i].running_ns < totals->raw_ns / WAITING_OWN_PART &&
                          ranked[i].running_ns < ranked[0].running_ns / WAITING_BUSIEST_PART;
        if (!totals->raw_ns || is_waiting != waiting)
            continue;
        if (lanes->count <= end)
            lanes->lanes[lanes->count++] =
                (struct lane){.thread = ranked[i].thread, .is_waiting = waiting};
        else
            lanes->lanes[end].thread = PROFILE_NONE;
        struct lane *lane = &lanes->lanes[lanes->count - 1];
        lanes->lane_of[ranked[i].thread] = (uint32_t)lanes->count - 1;
        lane->threads += thread->members;
        lane->calls += totals->calls;
        struct times times = times_of_totals(totals);
        times_add(&lane->times, &times);
    }
}

bool lanes_init(struct lanes *lanes, const struct profile *profile, const struct buckets *buckets)
{
    *lanes = (struct lanes){
        .profile = profile,
        .buckets = buckets,
        .lanes = calloc(MAX_LANES, sizeof *lanes->lanes),
        .lane_of = calloc(profile->thread_count + 1, sizeof *lanes->lane_of),
        .activity = calloc(MAX_LANES * buckets->count, sizeof *lanes->activity),
        .calls = calloc(2 * MAX_DRAWN_CALLS, sizeof *lanes->calls),
    };
    struct ranked_thread *ranked = calloc(profile->thread_count + 1, sizeof *ranked);
    bool ready = ranked && lanes->lanes && lanes->lane_of && lanes->activity && lanes->calls;
    if (ready) {
        for (uint32_t i = 0; i < profile->thread_count; i++) {
            const struct profile_totals *totals = &profile->threads[i].totals;
            ranked[i] = (struct ranked_thread){i, totals->raw_ns - totals->waiting_ns};
            lanes->lane_of[i] = PROFILE_NONE;
        }
        qsort(ranked, profile->thread_count, sizeof *ranked, compare_running);
        assign_lanes(lanes, ranked, false);
        assign_lanes(lanes, ranked, true);
    }
    free(ranked);
    return ready;
}

void lanes_deinit(struct lanes *lanes)
{
    free(lanes->lanes);
    free(lanes->lane_of);
    free(lanes->activity);
    free(lanes->calls);
    *lanes = (struct lanes){0};
}

static int compare_lengths(const void *left, const void *right)
{
    const struct drawn_call *a = left, *b = right;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

/* Calls of equal length are all kept or all dropped, so that the page can say from which length on
 * it has every call. */
static void keep_longest(struct lanes *lanes, size_t limit)
{
    if (lanes->call_count <= limit)
        return;
    qsort(lanes->calls, lanes->call_count, sizeof *lanes->calls, compare_lengths);
    lanes->dropped_ns = lanes->calls[limit].ns + 1;
    while (limit && lanes->calls[limit - 1].ns < lanes->dropped_ns)
        limit--;
    lanes->call_count = limit;
}

static void add_activity(struct lanes *lanes, uint32_t lane, const struct profile_span *span)
{
    for (struct pieces pieces = {lanes->buckets, .span = span}; next_piece(&pieces);) {
        struct lane_bucket *bucket = &lanes->activity[lane * lanes->buckets->count + pieces.bucket];
        if (span->kind == SPAN_CALL)
            bucket->root_ns += pieces.ns;
        else if (span->kind == SPAN_WAIT)
            bucket->waiting_ns += pieces.ns;
        else if (span->kind == SPAN_GAP)
            bucket->gap_ns += pieces.ns;
        else
            bucket->labelled_ns += pieces.ns;
    }
}

void lanes_add(struct lanes *lanes, const struct profile_span *span)
{
    uint32_t lane = lanes->lane_of[span->thread];
    bool needs_path = span->kind == SPAN_CALL || span->kind == SPAN_WAIT;
    if (lane == PROFILE_NONE || (needs_path && span->path == PROFILE_NONE))
        return;
    if (span->kind != SPAN_CALL) {
        add_activity(lanes, lane, span);
        return;
    }
    if (PATH_AT(lanes->profile, span->path)->depth == 0) {
        lanes->lanes[lane].has_roots = true;
        add_activity(lanes, lane, span);
    }
    uint64_t ns = span->end_ns - span->start_ns;
    if (ns < lanes->dropped_ns || lanes->lanes[lane].thread == PROFILE_NONE)
        return;
    lanes->calls[lanes->call_count++] = (struct drawn_call){lane,
                                                            span->path,
                                                            span->start_ns,
                                                            ns,
                                                            span_switched_out_ns(span),
                                                            !span->has_start || !span->has_end};
    if (lanes->call_count == 2 * MAX_DRAWN_CALLS)
        keep_longest(lanes, MAX_DRAWN_CALLS);
}

/* The percentage is rounded up, so that even the shortest activity is visible. */
static void put_percent(struct page_data *data, const struct lanes *lanes, uint64_t ns)
{
    uint64_t width_ns = lanes->buckets->width_ns;
    data_integer(data, NULL, (uint64_t)(((__uint128_t)ns * 100 + width_ns - 1) / width_ns));
}

static void put_activity(struct page_data *data, const struct lanes *lanes, size_t lane)
{
    data_open(data, "activity", "[");
    for (size_t i = 0; i < lanes->buckets->count; i++) {
        const struct lane_bucket *bucket = &lanes->activity[lane * lanes->buckets->count + i];
        uint64_t ns = lanes->lanes[lane].has_roots ? bucket->root_ns : bucket->labelled_ns;
        put_percent(data, lanes, ns > bucket->waiting_ns ? ns - bucket->waiting_ns : 0);
        put_percent(data, lanes, bucket->waiting_ns);
        put_percent(data, lanes, bucket->gap_ns);
    }
    data_close(data, "]");
}

static void put_name(struct page_data *data, const struct profile *profile, uint32_t thread)
{
    struct buffer name = {0};
    if (thread != PROFILE_NONE)
        put_thread_label(profile, thread, &name);
    data_text(data, "name", thread == PROFILE_NONE ? NULL : terminated(&name));
    data->json.failed |= name.failed;
    buffer_deinit(&name);
}

static int compare_starts(const void *left, const void *right)
{
    const struct drawn_call *a = left, *b = right;
    if (a->lane != b->lane)
        return a->lane < b->lane ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->path > b->path) - (a->path < b->path);
}

void put_lanes(struct page_data *data, struct lanes *lanes, size_t call_limit)
{
    keep_longest(lanes, call_limit);
    qsort(lanes->calls, lanes->call_count, sizeof *lanes->calls, compare_starts);
    const struct drawn_call *call = lanes->calls, *end = call + lanes->call_count;
    data_integer(data, "shortestCall", lanes->dropped_ns);
    data_open(data, "lanes", "[");
    for (size_t i = 0; i < lanes->count; i++) {
        const struct lane *lane = &lanes->lanes[i];
        data_open(data, NULL, "{");
        put_name(data, lanes->profile, lane->thread);
        data_integer(data, "threads", lane->threads);
        data_flag(data, "isWaiting", lane->is_waiting);
        data_open(data, "cost", "[");
        data_cost(data, lane->calls, &lane->times, (struct untimed_bound){0});
        data_close(data, "]");
        put_activity(data, lanes, i);
        data_open(data, "calls", "[");
        for (uint64_t previous_ns = 0; call < end && call->lane == i; call++) {
            const struct profile_path *path = PATH_AT(lanes->profile, call->path);
            data_function(data, NULL, path->function);
            data_integer(data, NULL, path->depth);
            data_integer(data, NULL, call->start_ns - previous_ns);
            data_integer(data, NULL, call->ns);
            data_integer(data, NULL, call->switched_out_ns);
            data_integer(data, NULL, call->is_cut);
            previous_ns = call->start_ns;
        }
        data_close(data, "]}");
    }
    data_close(data, "]");
}
