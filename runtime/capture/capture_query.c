#include "runtime/capture/capture_query.h"

#include "runtime/capture/capture_names.h"
#include "runtime/capture/capture_profile.h"
#include "runtime/capture/capture_table.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

enum { MEDIAN_MILLIONTHS = 500000 };

static int64_t refuse(struct buffer *reason, const char *text)
{
    text_append(reason, "%s", text);
    return -1;
}

static bool is_sound(struct captures *captures, struct trace_capture *capture,
                     struct buffer *reason)
{
    captures_catch_up(captures, capture);
    if (capture->is_out_of_memory)
        refuse(reason, "the tracer ran out of memory during the capture");
    else if (!capture->is_settled && this_process.recording_state != RECORDING_ON)
        refuse(reason, "recording stopped during the capture");
    else
        return true;
    return false;
}

/* Returns the times of each node, for the caller to free. NULL without memory. */
static struct path_time *times_of(struct capture_profile *profile)
{
    size_t bytes = profile->tree.count * sizeof(struct path_time);
    struct path_time *times = heap_allocate(bytes);
    double unpaid_ticks;
    if (times &&
        net_time_of_paths(capture_profile_timing(profile), &profile->tree, times, &unpaid_ticks))
        return times;
    heap_free(times, bytes);
    return NULL;
}

static int64_t add_calls(const struct path_tree *tree, const uint8_t *matches)
{
    uint64_t calls = 0;
    for (uint32_t node = 1; node < tree->count; node++)
        calls += matches[node] ? tree->nodes[node].calls : 0;
    return (int64_t)calls;
}

/* Without `matches`, it adds up all. */
static int64_t add_allocations(const struct capture_profile *profile, uint8_t *matches,
                               enum capture_measure measure)
{
    const uint64_t *sums = (const uint64_t *)(void *)profile->allocations.data;
    uint64_t sum = 0;
    for (size_t node = 0; node < profile->allocations.bytes / (2 * sizeof sum); node++) {
        if (matches && node && matches[profile->tree.nodes[node].parent])
            matches[node] = true;
        sum += !matches || matches[node] ? sums[2 * node + (measure == CAPTURE_BYTES)] : 0;
    }
    return (int64_t)sum;
}

static bool is_of_allocations(enum capture_measure measure)
{
    return measure == CAPTURE_ALLOCATIONS || measure == CAPTURE_BYTES;
}

/* Inclusive time is the exclusive time of the matches and of all below them, each taken once. */
static int64_t add_times(struct capture_profile *profile, uint8_t *matches, bool is_inclusive,
                         struct buffer *reason)
{
    const struct path_tree *tree = &profile->tree;
    struct path_time *times = times_of(profile);
    if (!times)
        return refuse(reason, "the tracer is out of memory");
    uint64_t ns = 0;
    for (uint32_t node = 1; node < tree->count; node++) {
        if (is_inclusive && matches[tree->nodes[node].parent])
            matches[node] = true;
        ns += matches[node] ? times[node].exclusive.net_ns : 0;
    }
    heap_free(times, tree->count * sizeof *times);
    return (int64_t)ns;
}

static int64_t time_of_one_call(struct capture_profile *profile, const uint8_t *matches,
                                enum capture_measure measure, struct buffer *reason)
{
    struct histogram all = {0};
    bool has_memory = true;
    for (uint32_t node = 1; node < profile->tree.count && has_memory; node++) {
        const struct histogram *own =
            matches[node] ? capture_profile_histogram(profile, node) : NULL;
        has_memory = !own || histogram_merge(&all, own);
    }
    uint64_t ticks = measure == CAPTURE_MIN   ? all.min_ns
                     : measure == CAPTURE_MAX ? all.max_ns
                                              : histogram_quantile(&all, MEDIAN_MILLIONTHS);
    bool is_empty = !all.used;
    histogram_deinit(&all);
    if (!has_memory)
        return refuse(reason, "the tracer is out of memory");
    if (is_empty && add_calls(&profile->tree, matches))
        return refuse(reason, "none of those calls has returned inside the capture");
    return (int64_t)timing_ns(capture_profile_timing(profile), ticks);
}

static bool are_all_timed(struct catalogs *catalogs, const struct path_tree *tree,
                          const uint8_t *matches, struct buffer *reason)
{
    for (uint32_t node = 1; node < tree->count; node++) {
        if (matches[node] && !path_node_is_timed(&tree->nodes[node])) {
            text_append(reason, "\"");
            capture_names_append(catalogs, tree->nodes[node].frame / 2, reason);
            text_append(reason,
                        "\" is counted but not timed, since TRACE_TINY=count found it tiny");
            return false;
        }
    }
    return true;
}

static int64_t list_callers(struct catalogs *catalogs, struct capture_profile *profile,
                            uint8_t *matches, struct buffer *table, struct buffer *reason)
{
    struct path_time *times = times_of(profile);
    if (!times)
        return refuse(reason, "the tracer is out of memory");
    capture_table_append_callers(catalogs, &profile->tree, times, matches, table);
    heap_free(times, profile->tree.count * sizeof *times);
    return 0;
}

static int64_t measure_matches(struct catalogs *catalogs, struct capture_profile *profile,
                               uint8_t *matches, struct capture_query *query, struct buffer *reason)
{
    enum capture_measure measure = query->measure;
    if (measure == CAPTURE_CALLERS)
        return list_callers(catalogs, profile, matches, &query->table, reason);
    if (measure == CAPTURE_CALLS)
        return add_calls(&profile->tree, matches);
    if (is_of_allocations(measure))
        return add_allocations(profile, matches, measure);
    if (!are_all_timed(catalogs, &profile->tree, matches, reason))
        return -1;
    if (measure == CAPTURE_INCLUSIVE || measure == CAPTURE_EXCLUSIVE)
        return add_times(profile, matches, measure == CAPTURE_INCLUSIVE, reason);
    return time_of_one_call(profile, matches, measure, reason);
}

static int64_t answer(struct captures *captures, struct patcher *patcher,
                      struct capture_query *query, struct buffer *reason)
{
    if (!is_sound(captures, query->capture, reason))
        return -1;
    struct capture_profile *profile = query->capture->profile;
    if (is_of_allocations(query->measure) && !(settings.watch & RECORDS_ALLOCATIONS))
        return refuse(reason, "allocations are not recorded; run with TRACE_WATCH=allocations");
    if (is_of_allocations(query->measure) && !*query->name)
        return profile ? add_allocations(profile, NULL, query->measure) : 0;
    if (!profile)
        return capture_names_match(&captures->catalogs, patcher, query->name, NULL, NULL, reason)
                   ? 0
                   : -1;
    uint8_t *matches = heap_allocate(profile->tree.count);
    if (!matches)
        return refuse(reason, "the tracer is out of memory");
    int64_t result = capture_names_match(&captures->catalogs, patcher, query->name, &profile->tree,
                                         matches, reason)
                         ? measure_matches(&captures->catalogs, profile, matches, query, reason)
                         : -1;
    heap_free(matches, profile->tree.count);
    return result;
}

static void conclude(struct capture_query *query, struct buffer *reason)
{
    if (heap_has_failed()) {
        reason->bytes = 0;
        query->answer = refuse(reason, "the tracer is out of memory");
    }
    if (query->answer < 0)
        captures_set_error(query->capture, reason);
    buffer_deinit(reason);
}

void capture_query_measure(struct captures *captures, struct patcher *patcher,
                           struct capture_query *query)
{
    struct buffer reason = {0};
    query->answer = answer(captures, patcher, query, &reason);
    conclude(query, &reason);
}

void capture_query_table(struct captures *captures, struct capture_query *query)
{
    struct buffer reason = {0};
    if (is_sound(captures, query->capture, &reason)) {
        struct capture_profile *profile = query->capture->profile;
        struct path_time *times = profile ? times_of(profile) : NULL;
        if (times) {
            capture_table_append(&captures->catalogs, &profile->tree, times, &query->table);
            heap_free(times, profile->tree.count * sizeof *times);
        } else if (!profile) {
            text_append(&query->table, "(no calls)\n");
        }
        query->answer = 0;
    }
    conclude(query, &reason);
}
