#include "tools/analysis/report/grouping.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/model/untimed_calls.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/report/ranges.h"

struct keyed_function {
    const char *text;
    uint32_t function;
};

struct group {
    uint32_t open_paths;
    uint32_t functions;
    bool used;
    struct times folded;   /* the inclusive times of this row's functions on folded paths */
    struct times enclosed; /* the time of all folded paths that lie below this row's kept paths */
};

bool any_path_folded(const struct profile *profile)
{
    for (size_t i = 0; i < profile->function_count; i++)
        if (profile->functions[i].folded)
            return true;
    return false;
}

const char *stand_in_group(enum function_kind kind)
{
    static const char *const NAMES[KIND_COUNT] = {
        [KIND_ZONE] = "(zones)",
        [KIND_MISSING_FRAMES] = MISSING_FRAMES_NAME,
        [KIND_MORE_PATHS] = OVERFLOW_NAME,
        [KIND_OUTSIDE] = OUTSIDE_NAME,
    };
    return NAMES[kind];
}

static void add_own_part(struct row *row, const struct profile_function *function,
                         const struct profile_path *path)
{
    struct times exclusive = path->exclusive;
    row->calls += path->calls;
    row->untimed_calls += path->untimed_calls;
    row->open |= path->open;
    row->lower_bound |= (function->flags & FUNCTION_SKIPPED) != 0;
    times_add(&row->exclusive, &exclusive);
    untimed_bound_add(&row->untimed[TIME_EXCLUSIVE], path->untimed);
    row->untimed_callees_ns += path->untimed_callees_ns;
}

void row_add_path(struct row *row, const struct profile *profile, const struct profile_path *path,
                  bool outermost)
{
    struct times inclusive = path->inclusive;
    add_own_part(row, &profile->functions[path->function], path);
    struct path_doubts doubts = profile_doubts_of(profile, path);
    doubt_add(&row->unseen[TIME_EXCLUSIVE], doubts.exclusive);
    if (!outermost)
        return;
    doubt_add(&row->unseen[TIME_INCLUSIVE], doubts.inclusive);
    times_add(&row->inclusive, &inclusive);
    untimed_bound_add(&row->untimed[TIME_INCLUSIVE], path->untimed);
}

static bool is_overflow(const struct profile *profile, const struct profile_path *path)
{
    return profile->functions[path->function].flags & FUNCTION_OVERFLOW;
}

/* Returns for each path the time of the folded paths below it. One more entry, at the end, has the
 * time of all folded paths. */
static struct times *find_folded_times(const struct profile *profile)
{
    struct times *below = calloc(profile->path_count + 1, sizeof *below);
    for (size_t i = profile->path_count; below && i-- > 0;) {
        const struct profile_path *path = PATH_AT(profile, i);
        if (is_overflow(profile, path))
            below[i] = path->exclusive;
        times_add(&below[path->parent == PROFILE_NONE ? profile->path_count : path->parent],
                  &below[i]);
    }
    return below;
}

/* If an untimed call and its caller are in one row, it does not matter which of them had the time.
 */
static void keep_within_row(struct row *row, const uint32_t *row_of,
                            const struct profile_path *path, const struct profile_path *caller)
{
    if (row_of[caller->function] == row_of[path->function] && caller->calls) {
        row->untimed[TIME_EXCLUSIVE].ns -= path->untimed.ns;
        row->untimed[TIME_EXCLUSIVE].running_ns -= path->untimed.running_ns;
        row->untimed_callees_ns -= path->untimed.ns;
    }
}

/* `below` comes from find_folded_times, and is NULL if no path was folded. */
static bool add_kept_paths(struct report *report, const uint32_t *row_of, struct group *groups,
                           const struct times *below)
{
    const struct profile *profile = report->profile;
    for (uint32_t i = 0, previous = PROFILE_NONE; i < profile->path_count; previous = i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        for (; previous != path->parent; previous = PATH_AT(profile, previous)->parent)
            groups[row_of[PATH_AT(profile, previous)->function]].open_paths--;
        uint32_t row = row_of[path->function];
        bool outermost = groups[row].open_paths++ == 0;
        if (below && is_overflow(profile, path))
            continue;
        if (below && outermost)
            times_add(&groups[row].enclosed, &below[i]);
        row_add_path(&report->rows[row], profile, path, outermost);
        if (path->untimed.ns && path->parent != PROFILE_NONE)
            keep_within_row(&report->rows[row], row_of, path, PATH_AT(profile, path->parent));
        groups[row].used = true;
        if (!row_add_durations(report, &report->rows[row], &path->durations))
            return false;
    }
    return true;
}

static uint64_t at_most_the_rest(uint64_t ns, uint64_t all_ns, uint64_t taken_ns)
{
    return ns < all_ns - taken_ns ? ns : all_ns - taken_ns;
}

/* A summary does not record which folded function ran inside which. A row with several functions
 * therefore gets the sum of their inclusive times, capped at the folded time that the row does not
 * include already. */
static struct times folded_inclusive(const struct group *group, const struct times *all)
{
    struct times times = group->folded;
    if (group->functions == 1)
        return times;
    times.raw_ns = at_most_the_rest(times.raw_ns, all->raw_ns, group->enclosed.raw_ns);
    times.net_ns = at_most_the_rest(times.net_ns, all->net_ns, group->enclosed.net_ns);
    times.waiting_ns =
        at_most_the_rest(times.waiting_ns, all->waiting_ns, group->enclosed.waiting_ns);
    times.waiting_parts = wait_parts_within(times.waiting_parts, times.waiting_ns);
    return times;
}

/* A summary does not record who called whom on folded paths. Untimed calls there may have any of
 * the time of untimed calls, and any exclusive time there may belong to untimed callees. */
static void bound_folded_calls(const struct report *report, uint64_t tiny_ns, struct row *row,
                               const struct profile_path *folded)
{
    uint64_t ns;
    if (__builtin_mul_overflow(folded->untimed_calls, tiny_ns, &ns))
        ns = UINT64_MAX;
    struct untimed_bound bound =
        untimed_bound_least((struct untimed_bound){ns, ns}, report->untimed);
    untimed_bound_add(&row->untimed[TIME_EXCLUSIVE], bound);
    untimed_bound_add(&row->untimed[TIME_INCLUSIVE], bound);
    row->untimed_callees_ns += folded->exclusive.net_ns < report->untimed.ns
                                   ? folded->exclusive.net_ns
                                   : report->untimed.ns;
}

static bool add_folded_paths(struct report *report, const uint32_t *row_of, struct group *groups,
                             const struct times *all)
{
    struct profile *profile = report->profile;
    uint64_t tiny_ns = profile_tiny_ns(profile);
    for (size_t i = 0; i < profile->function_count; i++) {
        const struct profile_path *folded = profile->functions[i].folded;
        struct group *group = &groups[row_of[i]];
        group->functions++;
        if (!folded)
            continue;
        struct times inclusive = folded->inclusive;
        times_add(&group->folded, &inclusive);
        group->used = true;
        add_own_part(&report->rows[row_of[i]], &profile->functions[i], folded);
        bound_folded_calls(report, tiny_ns, &report->rows[row_of[i]], folded);
        if (!row_add_durations(report, &report->rows[row_of[i]], &folded->durations))
            return false;
    }
    bool is_exact = true;
    for (size_t i = 0; i < report->row_count; i++) {
        struct times inclusive = folded_inclusive(&groups[i], all);
        times_add(&report->rows[i].inclusive, &inclusive);
        is_exact &= groups[i].functions == 1 || !inclusive.raw_ns;
    }
    return is_exact || report->view->shape != SHAPE_CODE ||
           profile_warn(profile,
                        "a summary folded some paths, so the inclusive times of %s may be too "
                        "high; their calls and exclusive times are exact",
                        report->view->rows_noun);
}

/* An outermost untimed call may hold all the time of those below it. And the doubt about a call
 * between two paths of one row is in the exclusive time twice. */
static void keep_within_inclusive(struct row *row)
{
    struct times *own = &row->exclusive, *all = &row->inclusive;
    struct untimed_bound untimed = row->untimed[TIME_EXCLUSIVE],
                         *most = &row->untimed[TIME_INCLUSIVE];
    uint64_t gap_ns = less(all->net_ns, own->net_ns);
    uint64_t running_gap_ns = less(all->net_ns - all->waiting_ns, own->net_ns - own->waiting_ns);
    most->ns += less(less(untimed.ns, gap_ns), most->ns);
    most->running_ns += less(less(untimed.running_ns, running_gap_ns), most->running_ns);
    own->margins.above_ns =
        least(own->margins.above_ns,
              gap_ns + margins_within(all->margins, all).above_ns + most->ns - untimed.ns);
}

bool group_paths(struct report *report, const uint32_t *row_of)
{
    const struct profile *profile = report->profile;
    bool has_folded = any_path_folded(profile);
    struct group *groups = calloc(report->row_count + 1, sizeof *groups);
    struct times *below = has_folded ? find_folded_times(profile) : NULL;
    bool grouped =
        groups && (below || !has_folded) && add_kept_paths(report, row_of, groups, below) &&
        (!below || add_folded_paths(report, row_of, groups, &below[profile->path_count]));
    for (size_t i = 0; grouped && i < profile->function_count; i++)
        grouped =
            row_add_durations(report, &report->rows[row_of[i]], &profile->functions[i].durations);
    size_t kept = 0;
    for (size_t i = 0; grouped && i < report->row_count; i++) {
        keep_within_inclusive(&report->rows[i]);
        if (groups[i].used)
            report->rows[kept++] = report->rows[i];
    }
    report->row_count = kept;
    free(below);
    free(groups);
    return grouped;
}

bool group_paths_by_function(struct report *report)
{
    size_t count = report->profile->function_count;
    uint32_t *row_of = calloc(count + 1, sizeof *row_of);
    bool grouped = row_of && report_make_rows(report, count);
    for (uint32_t i = 0; grouped && i < count; i++) {
        report->rows[i].function = row_of[i] = i;
        report->rows[i].name = report->symbolizer->entries[i].name;
    }
    grouped = grouped && group_paths(report, row_of);
    free(row_of);
    return grouped;
}

static int compare_texts(const void *left, const void *right)
{
    const char *a = ((const struct keyed_function *)left)->text;
    const char *b = ((const struct keyed_function *)right)->text;
    return strcmp(a ? a : "", b ? b : "");
}

bool group_paths_by_text(struct report *report, const char *const *texts)
{
    size_t count = report->profile->function_count;
    struct keyed_function *keys = calloc(count + 1, sizeof *keys);
    uint32_t *row_of = calloc(count + 1, sizeof *row_of);
    bool grouped = keys && row_of && report_make_rows(report, count);
    if (grouped) {
        for (uint32_t i = 0; i < count; i++)
            keys[i] = (struct keyed_function){texts[i], i};
        qsort(keys, count, sizeof *keys, compare_texts);
        for (uint32_t i = 0, row = 0; i < count; i++) {
            if (compare_texts(&keys[i], &keys[row]) != 0)
                row = i;
            row_of[keys[i].function] = row;
            report->rows[row].name = keys[i].text;
        }
        grouped = group_paths(report, row_of);
    }
    free(keys);
    free(row_of);
    return grouped;
}
