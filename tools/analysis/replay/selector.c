#include "tools/analysis/replay/selector.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/model/failure.h"

bool selector_init(struct selector *selector, const struct profile_selection *asked,
                   struct profile_error *error)
{
    *selector = (struct selector){
        .asked = asked,
        .was_matched = calloc(asked->thread_count + asked->label_count + 1, sizeof(atomic_bool)),
        .start_ns = UINT64_MAX,
        .first_event_ns = UINT64_MAX,
        .to_ns = UINT64_MAX,
    };
    for (size_t i = 0; i < asked->label_count; i++)
        if (!strchr(asked->labels[i], '='))
            return profile_fail(error, PROFILE_BAD_SELECTION, "the label '%s' is not KEY=VALUE",
                                asked->labels[i]);
    return selector->was_matched || profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
}

void selector_deinit(struct selector *selector)
{
    free((void *)selector->was_matched);
}

bool selector_has_window(const struct selector *selector)
{
    return selector->asked->from.kind != MOMENT_NONE || selector->asked->to.kind != MOMENT_NONE;
}

bool selector_cuts(const struct selector *selector)
{
    return selector_has_window(selector) || selector->asked->thread_count ||
           selector->asked->label_count;
}

static bool refuse_summary(const struct loaded_trace *trace, const char *what,
                           struct profile_error *error)
{
    return profile_fail(error, PROFILE_BAD_SELECTION,
                        "%s: all or part of it is a summary, which has only totals and cannot be "
                        "cut by %s",
                        trace->file.name, what);
}

static uint64_t capped_sum(uint64_t a, uint64_t b)
{
    return b > ~a ? UINT64_MAX : a + b;
}

static uint64_t wall_ns_at(const struct catalog *catalog, uint64_t ticks)
{
    return capped_sum(catalog->first_clock.wall_ns, catalog_ns_until(catalog, ticks));
}

bool selector_finds_nothing_in(const struct loaded_trace *trace)
{
    const struct catalog *catalog = &trace->file.catalog;
    return !catalog->functions.count && catalog_timing(catalog).span_ticks == 0;
}

bool selector_measure(struct selector *selector, const struct loaded_trace *trace,
                      struct profile_error *error)
{
    const struct catalog *catalog = &trace->file.catalog;
    if (trace_file_is_summary(&trace->file))
        return refuse_summary(trace, "time", error);
    if (!catalog->first_clock.wall_ns || catalog_timing(catalog).span_ticks == 0)
        return profile_fail(error, PROFILE_BAD_SELECTION,
                            "%s: its clock is missing, so it cannot be cut by time",
                            trace->file.name);
    uint64_t first_event_ns = wall_ns_at(catalog, catalog->excerpt.from_ticks);
    uint64_t end_ns = wall_ns_at(catalog, trace->ending.end_ticks);
    if (selector->start_ns > catalog->first_clock.wall_ns)
        selector->start_ns = catalog->first_clock.wall_ns;
    if (selector->first_event_ns > first_event_ns)
        selector->first_event_ns = first_event_ns;
    if (selector->end_ns < end_ns)
        selector->end_ns = end_ns;
    if (trace_file_stops_at_summary(&trace->file) &&
        (!selector->summarized || selector->summarized_ns > end_ns)) {
        selector->summarized = trace->file.name;
        selector->summarized_ns = end_ns;
    }
    return true;
}

static uint64_t wall_ns_of(const struct selector *selector, struct profile_moment moment,
                           uint64_t otherwise_ns)
{
    switch (moment.kind) {
    case MOMENT_SINCE_START:
        return capped_sum(selector->start_ns, moment.ns);
    case MOMENT_BEFORE_END:
        return moment.ns < selector->end_ns ? selector->end_ns - moment.ns : 0;
    case MOMENT_SINCE_1970:
        return moment.ns;
    default:
        return otherwise_ns;
    }
}

static double seconds_into(const struct selector *selector, uint64_t wall_ns)
{
    return (double)((__int128_t)wall_ns - selector->start_ns) / 1e9;
}

bool selector_place_window(struct selector *selector, struct profile_error *error)
{
    selector->from_ns = wall_ns_of(selector, selector->asked->from, 0);
    selector->to_ns = wall_ns_of(selector, selector->asked->to, UINT64_MAX);
    if (selector->summarized && (selector->to_ns > selector->summarized_ns ||
                                 selector->asked->from.kind == MOMENT_BEFORE_END ||
                                 selector->asked->to.kind == MOMENT_BEFORE_END))
        return profile_fail(
            error, PROFILE_BAD_SELECTION,
            "%s: it went on as a summary after %.6f s, and the rest cannot be cut "
            "by time; give a window that ends before that, in times since the start",
            selector->summarized, seconds_into(selector, selector->summarized_ns));
    if (selector->from_ns > selector->to_ns)
        return profile_fail(
            error, PROFILE_BAD_SELECTION, "the window ends at %.6f s, before it begins at %.6f s",
            seconds_into(selector, selector->to_ns), seconds_into(selector, selector->from_ns));
    bool is_late = selector->from_ns > selector->end_ns;
    if (is_late || selector->to_ns < selector->first_event_ns)
        return profile_fail(error, PROFILE_BAD_SELECTION,
                            "%.6f s is outside the recording, which goes from %.6f s to %.6f s",
                            seconds_into(selector, is_late ? selector->from_ns : selector->to_ns),
                            seconds_into(selector, selector->first_event_ns),
                            seconds_into(selector, selector->end_ns));
    return true;
}

static void apply_window(const struct selector *selector, struct loaded_trace *trace)
{
    const struct catalog *catalog = &trace->file.catalog;
    if (selector_finds_nothing_in(trace))
        return;
    if (selector->from_ns > catalog->first_clock.wall_ns)
        trace->filter.from_ticks = catalog_ticks_at(catalog, selector->from_ns);
    if (selector->to_ns < wall_ns_at(catalog, trace->ending.end_ticks))
        trace->filter.to_ticks = catalog_ticks_at(catalog, selector->to_ns);
}

static bool matches(const char *glob, const char *text)
{
    return strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0;
}

static bool apply_threads(struct selector *selector, struct loaded_trace *trace)
{
    const struct keyed_table *threads = &trace->file.catalog.threads;
    filter_cut_threads(&trace->filter);
    for (size_t i = 0; i < threads->count; i++) {
        const struct thread_record *thread = keyed_table_item(threads, i);
        char os_id[24];
        snprintf(os_id, sizeof os_id, "%" PRIu64, thread->os_id);
        for (size_t k = 0; k < selector->asked->thread_count; k++) {
            const char *wanted = selector->asked->threads[k];
            if (strcmp(wanted, os_id) != 0 && !matches(wanted, thread->name.data))
                continue;
            selector->was_matched[k] = true;
            if (!filter_add_thread(&trace->filter, (uint32_t)thread->id))
                return false;
        }
    }
    return true;
}

static struct span key_of(const char *label)
{
    return (struct span){label, strcspn(label, "=")};
}

static bool has_label(struct span pairs, const char *label)
{
    struct span key = key_of(label);
    const char *glob = label + key.bytes + 1;
    for (size_t at = 0; at < pairs.bytes;) {
        const char *name = (const char *)pairs.data + at;
        const char *value = name + strlen(name) + 1;
        if (span_equal(key, span_of_text(name)))
            return matches(glob, value);
        at += strlen(name) + strlen(value) + 2;
    }
    return !*glob;
}

static bool takes_set(struct selector *selector, struct span pairs)
{
    const struct profile_selection *asked = selector->asked;
    bool is_taken = true;
    for (size_t i = 0; i < asked->label_count; i++) {
        if (has_label(pairs, asked->labels[i]))
            selector->was_matched[asked->thread_count + i] = true;
        bool has_key = false;
        for (size_t k = 0; k < asked->label_count && !has_key; k++)
            has_key = span_equal(key_of(asked->labels[i]), key_of(asked->labels[k])) &&
                      has_label(pairs, asked->labels[k]);
        is_taken &= has_key;
    }
    return is_taken;
}

static bool apply_labels(struct selector *selector, struct loaded_trace *trace)
{
    const struct keyed_table *sets = &trace->file.catalog.labels;
    trace->filter.cuts_labels = true;
    for (size_t i = 0; i <= sets->count; i++) {
        const struct labels_record *set =
            i < sets->count ? keyed_table_item(sets, i) : &(struct labels_record){0};
        if (takes_set(selector, set->pairs) &&
            !keyed_table_put(&trace->filter.labels, KEY_OF_ID(set->id)))
            return false;
    }
    return true;
}

bool selector_apply(struct selector *selector, struct loaded_trace *trace,
                    struct profile_error *error)
{
    const struct profile_selection *asked = selector->asked;
    if (asked->thread_count && trace_file_is_summary(&trace->file))
        return refuse_summary(trace, "thread", error);
    trace->filter.is_from_selection = selector_cuts(selector);
    if (selector_has_window(selector))
        apply_window(selector, trace);
    return ((!asked->thread_count || apply_threads(selector, trace)) &&
            (!asked->label_count || apply_labels(selector, trace))) ||
           profile_fail_for_memory(error, trace->file.name);
}

bool selector_check_matches(const struct selector *selector, struct profile_error *error)
{
    const struct profile_selection *asked = selector->asked;
    for (size_t i = 0; i < asked->thread_count; i++)
        if (!selector->was_matched[i])
            return profile_fail(error, PROFILE_BAD_SELECTION, "no thread has the name or id '%s'",
                                asked->threads[i]);
    for (size_t i = 0; i < asked->label_count; i++)
        if (!selector->was_matched[asked->thread_count + i])
            return profile_fail(error, PROFILE_BAD_SELECTION, "no label matches '%s'",
                                asked->labels[i]);
    return true;
}
