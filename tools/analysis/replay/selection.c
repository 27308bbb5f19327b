#include "tools/analysis/replay/selection.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/model/failure.h"

bool selection_init(struct selection *selection, const struct profile_selection *asked,
                    struct profile_error *error)
{
    *selection = (struct selection){
        .asked = asked,
        .was_matched = calloc(asked->thread_count + asked->label_count + 1, sizeof(bool)),
        .start_ns = UINT64_MAX,
        .first_event_ns = UINT64_MAX,
        .to_ns = UINT64_MAX,
    };
    for (size_t i = 0; i < asked->label_count; i++)
        if (!strchr(asked->labels[i], '='))
            return profile_fail(error, PROFILE_BAD_SELECTION, "the label '%s' is not KEY=VALUE",
                                asked->labels[i]);
    return selection->was_matched || profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
}

void selection_deinit(struct selection *selection)
{
    free(selection->was_matched);
}

bool selection_has_window(const struct selection *selection)
{
    return selection->asked->from.kind != MOMENT_NONE || selection->asked->to.kind != MOMENT_NONE;
}

bool selection_cuts(const struct selection *selection)
{
    return selection_has_window(selection) || selection->asked->thread_count ||
           selection->asked->label_count;
}

static bool refuse_summary(const struct source *source, const char *what,
                           struct profile_error *error)
{
    return profile_fail(error, PROFILE_BAD_SELECTION,
                        "%s: all or part of it is a summary, which has only totals and cannot be "
                        "cut by %s",
                        source->file.name, what);
}

static uint64_t capped_sum(uint64_t a, uint64_t b)
{
    return b > ~a ? UINT64_MAX : a + b;
}

static uint64_t wall_ns_at(const struct catalog *catalog, uint64_t ticks)
{
    return capped_sum(catalog->first_clock.wall_ns, catalog_ns_until(catalog, ticks));
}

bool selection_measure(struct selection *selection, const struct source *source,
                       struct profile_error *error)
{
    const struct catalog *catalog = &source->file.catalog;
    if (trace_file_is_summary(&source->file))
        return refuse_summary(source, "time", error);
    if (!catalog->first_clock.wall_ns || catalog_timing(catalog).span_ticks == 0)
        return profile_fail(error, PROFILE_BAD_SELECTION,
                            "%s: its clock is missing, so it cannot be cut by time",
                            source->file.name);
    uint64_t first_event_ns = wall_ns_at(catalog, catalog->excerpt.from_ticks);
    uint64_t end_ns = wall_ns_at(catalog, source->ending.end_ticks);
    if (selection->start_ns > catalog->first_clock.wall_ns)
        selection->start_ns = catalog->first_clock.wall_ns;
    if (selection->first_event_ns > first_event_ns)
        selection->first_event_ns = first_event_ns;
    if (selection->end_ns < end_ns)
        selection->end_ns = end_ns;
    if (trace_file_stops_at_summary(&source->file) &&
        (!selection->summarized || selection->summarized_ns > end_ns)) {
        selection->summarized = source->file.name;
        selection->summarized_ns = end_ns;
    }
    return true;
}

static uint64_t wall_ns_of(const struct selection *selection, struct profile_moment moment,
                           uint64_t otherwise_ns)
{
    switch (moment.kind) {
    case MOMENT_SINCE_START:
        return capped_sum(selection->start_ns, moment.ns);
    case MOMENT_BEFORE_END:
        return moment.ns < selection->end_ns ? selection->end_ns - moment.ns : 0;
    case MOMENT_SINCE_1970:
        return moment.ns;
    default:
        return otherwise_ns;
    }
}

static double seconds_into(const struct selection *selection, uint64_t wall_ns)
{
    return (double)((__int128_t)wall_ns - selection->start_ns) / 1e9;
}

bool selection_place_window(struct selection *selection, struct profile_error *error)
{
    selection->from_ns = wall_ns_of(selection, selection->asked->from, 0);
    selection->to_ns = wall_ns_of(selection, selection->asked->to, UINT64_MAX);
    if (selection->summarized && (selection->to_ns > selection->summarized_ns ||
                                  selection->asked->from.kind == MOMENT_BEFORE_END ||
                                  selection->asked->to.kind == MOMENT_BEFORE_END))
        return profile_fail(
            error, PROFILE_BAD_SELECTION,
            "%s: it went on as a summary after %.6f s, and the rest cannot be cut "
            "by time; give a window that ends before that, in times since the start",
            selection->summarized, seconds_into(selection, selection->summarized_ns));
    if (selection->from_ns > selection->to_ns)
        return profile_fail(
            error, PROFILE_BAD_SELECTION, "the window ends at %.6f s, before it begins at %.6f s",
            seconds_into(selection, selection->to_ns), seconds_into(selection, selection->from_ns));
    bool is_late = selection->from_ns > selection->end_ns;
    if (is_late || selection->to_ns < selection->first_event_ns)
        return profile_fail(
            error, PROFILE_BAD_SELECTION,
            "%.6f s is outside the recording, which goes from %.6f s to %.6f s",
            seconds_into(selection, is_late ? selection->from_ns : selection->to_ns),
            seconds_into(selection, selection->first_event_ns),
            seconds_into(selection, selection->end_ns));
    return true;
}

/* The first tick that shows as that time or a later one, so that a time from a report selects the
 * event that it came from. */
static uint64_t ticks_at(const struct catalog *catalog, uint64_t wall_ns)
{
    if (wall_ns <= catalog->first_clock.wall_ns)
        return wall_ns < catalog->first_clock.wall_ns ? 0 : catalog->first_clock.ticks;
    struct timing timing = catalog_timing(catalog);
    __uint128_t scaled = (__uint128_t)(wall_ns - catalog->first_clock.wall_ns) * timing.span_ticks -
                         timing.span_ticks / 2;
    __uint128_t ticks = scaled / timing.span_ns + (scaled % timing.span_ns != 0);
    return ticks < UINT64_MAX ? capped_sum(catalog->first_clock.ticks, (uint64_t)ticks)
                              : UINT64_MAX;
}

static void apply_window(const struct selection *selection, struct source *source)
{
    const struct catalog *catalog = &source->file.catalog;
    if (selection->from_ns > catalog->first_clock.wall_ns)
        source->filter.from_ticks = ticks_at(catalog, selection->from_ns);
    if (selection->to_ns < wall_ns_at(catalog, source->ending.end_ticks))
        source->filter.to_ticks = ticks_at(catalog, selection->to_ns);
}

static bool matches(const char *glob, const char *text)
{
    return strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0;
}

static bool apply_threads(struct selection *selection, struct source *source)
{
    const struct keyed_table *threads = &source->file.catalog.threads;
    filter_cut_threads(&source->filter);
    for (size_t i = 0; i < threads->count; i++) {
        const struct thread_record *thread = keyed_table_item(threads, i);
        char os_id[24];
        snprintf(os_id, sizeof os_id, "%" PRIu64, thread->os_id);
        for (size_t k = 0; k < selection->asked->thread_count; k++) {
            const char *wanted = selection->asked->threads[k];
            if (strcmp(wanted, os_id) != 0 && !matches(wanted, thread->name.data))
                continue;
            selection->was_matched[k] = true;
            if (!filter_add_thread(&source->filter, (uint32_t)thread->id))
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

static bool takes_set(struct selection *selection, struct span pairs)
{
    const struct profile_selection *asked = selection->asked;
    bool is_taken = true;
    for (size_t i = 0; i < asked->label_count; i++) {
        selection->was_matched[asked->thread_count + i] |= has_label(pairs, asked->labels[i]);
        bool has_key = false;
        for (size_t k = 0; k < asked->label_count && !has_key; k++)
            has_key = span_equal(key_of(asked->labels[i]), key_of(asked->labels[k])) &&
                      has_label(pairs, asked->labels[k]);
        is_taken &= has_key;
    }
    return is_taken;
}

static bool apply_labels(struct selection *selection, struct source *source)
{
    const struct keyed_table *sets = &source->file.catalog.labels;
    source->filter.cuts_labels = true;
    for (size_t i = 0; i <= sets->count; i++) {
        const struct labels_record *set =
            i < sets->count ? keyed_table_item(sets, i) : &(struct labels_record){0};
        if (takes_set(selection, set->pairs) &&
            !keyed_table_put(&source->filter.labels, KEY_OF_ID(set->id)))
            return false;
    }
    return true;
}

bool selection_apply(struct selection *selection, struct source *source,
                     struct profile_error *error)
{
    const struct profile_selection *asked = selection->asked;
    if (asked->thread_count && trace_file_is_summary(&source->file))
        return refuse_summary(source, "thread", error);
    source->filter.is_users = selection_cuts(selection);
    if (selection_has_window(selection))
        apply_window(selection, source);
    return ((!asked->thread_count || apply_threads(selection, source)) &&
            (!asked->label_count || apply_labels(selection, source))) ||
           profile_fail_for_memory(error, source->file.name);
}

bool selection_check_matches(const struct selection *selection, struct profile_error *error)
{
    const struct profile_selection *asked = selection->asked;
    for (size_t i = 0; i < asked->thread_count; i++)
        if (!selection->was_matched[i])
            return profile_fail(error, PROFILE_BAD_SELECTION, "no thread has the name or id '%s'",
                                asked->threads[i]);
    for (size_t i = 0; i < asked->label_count; i++)
        if (!selection->was_matched[asked->thread_count + i])
            return profile_fail(error, PROFILE_BAD_SELECTION, "no label matches '%s'",
                                asked->labels[i]);
    return true;
}
