/* --callers and --callees: the functions that are next to the chosen ones on any path. Each moment
 * spent inside a chosen function is counted in exactly one row, so the rows add up even under
 * recursion. */
#include "tools/analysis/views/neighbours.h"

#include <stdlib.h>

#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/report/ranges.h"
#include "tools/analysis/report/selection/function_filter.h"
#include "tools/analysis/views/chosen_functions.h"
#include "tools/analysis/views/views.h"

/* The state of one pass over the paths. The report has a row for each function, and a last row for
 * calls that have no caller. */
struct traversal {
    struct report *report;
    const bool *named;
    bool *used; /* indexed by row */
    /* Indexed by path: the row of the callee through which the nearest chosen caller leads to this
     * path, or PROFILE_NONE if no caller is chosen. */
    uint32_t *callee_of;
};

static bool is_named(const struct traversal *traversal, uint32_t path)
{
    return path != PROFILE_NONE &&
           traversal->named[PATH_AT(traversal->report->profile, path)->function];
}

void neighbour_add_path(struct row *row, const struct profile *profile,
                        const struct profile_path *path, bool is_recursive)
{
    row_add_path(row, profile, path, !is_recursive);
    row->marked_calls += is_recursive ? path->calls : 0;
}

void neighbour_lead_back(struct row *row, const struct profile_path *path)
{
    row->inclusive.raw_ns -= path->inclusive.raw_ns;
    row->inclusive.net_ns -= path->inclusive.net_ns;
    row->inclusive.waiting_ns -= path->inclusive.waiting_ns;
    wait_parts_subtract(&row->inclusive.waiting_parts, path->inclusive.waiting_parts);
    row->leads_back = true;
}

static bool add_calls(struct traversal *traversal, uint32_t index, const struct profile_path *path,
                      bool recursive)
{
    struct row *row = &traversal->report->rows[index];
    traversal->used[index] = true;
    neighbour_add_path(row, traversal->report->profile, path, recursive);
    return row_add_durations(traversal->report, row, &path->durations);
}

/* Under recursion, time is counted for the caller of the outermost chosen frame. */
static bool add_to_caller(struct traversal *traversal, uint32_t index)
{
    const struct profile *profile = traversal->report->profile;
    const struct profile_path *path = PATH_AT(profile, index);
    if (!is_named(traversal, index))
        return true;
    uint32_t row = path->parent == PROFILE_NONE ? (uint32_t)profile->function_count
                                                : PATH_AT(profile, path->parent)->function;
    return add_calls(traversal, row, path, traversal->callee_of[index] != PROFILE_NONE);
}

/* Under recursion, time is counted for the callee of the innermost chosen frame. */
static bool add_to_callee(struct traversal *traversal, uint32_t index)
{
    const struct profile_path *path = PATH_AT(traversal->report->profile, index);
    if (traversal->callee_of[index] == PROFILE_NONE)
        return true;
    struct row *row = &traversal->report->rows[traversal->callee_of[index]];
    if (is_named(traversal, path->parent)) {
        bool recursive = is_named(traversal, index);
        bool added = add_calls(traversal, path->function, path, recursive);
        if (recursive) {
            row->exclusive = (struct times){0};
            row->untimed[TIME_EXCLUSIVE] = (struct untimed_bound){0};
            row->unseen[TIME_EXCLUSIVE] = (struct doubt){0};
            row->untimed_callees_ns = 0;
        }
        return added;
    }
    if (is_named(traversal, index))
        neighbour_lead_back(row, path);
    return true;
}

static bool walk_paths(struct traversal *traversal,
                       bool (*add)(struct traversal *traversal, uint32_t path))
{
    struct report *report = traversal->report;
    const struct profile *profile = report->profile;
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        if (is_named(traversal, path->parent))
            traversal->callee_of[i] = path->function;
        else
            traversal->callee_of[i] =
                path->parent == PROFILE_NONE ? PROFILE_NONE : traversal->callee_of[path->parent];
        if (is_named(traversal, i))
            row_add_path(&report->total, profile, path, traversal->callee_of[i] == PROFILE_NONE);
        if (!add(traversal, i))
            return false;
    }
    return true;
}

static void keep_used_rows(struct report *report, const bool *used)
{
    size_t kept = 0;
    for (uint32_t i = 0; i < report->row_count; i++) {
        if (!used[i])
            continue;
        struct row *row = &report->rows[kept++];
        *row = report->rows[i];
        if (i < report->profile->function_count) {
            row->function = i;
            row->name = report->symbolizer->entries[i].name;
        }
    }
    report->row_count = kept;
}

static bool build_with(struct report *report,
                       bool (*add)(struct traversal *traversal, uint32_t path))
{
    struct profile *profile = report->profile;
    bool *named = report_choose_functions(report);
    struct traversal traversal = {
        .report = report,
        .named = named,
        .used = calloc(profile->function_count + 1, sizeof *traversal.used),
        .callee_of = calloc(profile->path_count + 1, sizeof *traversal.callee_of),
    };
    bool built = named && traversal.used && traversal.callee_of &&
                 report_make_rows(report, profile->function_count + 1) &&
                 walk_paths(&traversal, add);
    if (built)
        keep_used_rows(report, traversal.used);
    free(named);
    free(traversal.used);
    free(traversal.callee_of);
    return built && (!any_path_folded(profile) ||
                     profile_warn(profile,
                                  "a summary folded some paths and lost their callers, so --%s "
                                  "leaves out the calls on them",
                                  report->view->name));
}

static bool build_callers(struct report *report)
{
    return build_with(report, add_to_caller);
}

static bool build_callees(struct report *report)
{
    return build_with(report, add_to_callee);
}

const char *no_caller_name(const struct report *report)
{
    const struct function_filter *filter = report->selection.filter;
    return filter && filter->focus.count ? "(callers outside --focus)" : "(no instrumented caller)";
}

static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    append(out, row->function == PROFILE_NONE
                    ? no_caller_name(report)
                    : display_name(&report->display_names, row->function));
}

static struct value get_total_calls(struct report *report, const struct row *row, size_t offset)
{
    (void)row;
    return field_calls(report, &report->total, offset);
}

static struct value get_total_time(struct report *report, const struct row *row, size_t offset)
{
    (void)row;
    return field_time(report, &report->total, offset);
}

static struct value get_total_low(struct report *report, const struct row *row, size_t which)
{
    (void)row;
    return field_low(report, &report->total, which);
}

static struct value get_total_high(struct report *report, const struct row *row, size_t which)
{
    (void)row;
    return field_high(report, &report->total, which);
}

static const struct field TOTAL_FIELDS[] = {
    {"total_calls", get_total_calls, IN_ROW(calls), NULL},
    {"total_inclusive_ns", get_total_time, IN_ROW(inclusive.raw_ns), NULL},
    {"total_exclusive_ns", get_total_time, IN_ROW(exclusive.raw_ns), NULL},
    {"total_inclusive_net_ns", get_total_time, IN_ROW(inclusive.net_ns), NULL},
    {"total_exclusive_net_ns", get_total_time, IN_ROW(exclusive.net_ns), NULL},
    {"total_inclusive_low_ns", get_total_low, TIME_INCLUSIVE, NULL},
    {"total_inclusive_high_ns", get_total_high, TIME_INCLUSIVE, NULL},
    {"total_exclusive_low_ns", get_total_low, TIME_EXCLUSIVE, NULL},
    {"total_exclusive_high_ns", get_total_high, TIME_EXCLUSIVE, NULL},
    {0},
};

static const struct field RECURSION_FIELDS[] = {
    {"recursive_calls", field_calls, IN_ROW(marked_calls), NULL},
    {"leads_back", field_flag, IN_ROW(leads_back), NULL},
    {0},
};

const struct view VIEW_CALLERS = {
    .name = "callers",
    .value = "PATTERN",
    .help = "a function's calls and time, by who calls it",
    .row_noun = "caller",
    .rows_noun = "callers",
    .shape = SHAPE_NEIGHBOURS,
    .has_percentiles = true,
    .fields = {FUNCTION_FIELDS, TIME_FIELDS, DETAIL_FIELDS, KIND_FIELDS, RECURSION_FIELDS},
    .heading = TOTAL_FIELDS,
    .build = build_callers,
    .put_label = put_label,
};

const struct view VIEW_CALLEES = {
    .name = "callees",
    .value = "PATTERN",
    .help = "a function's time, by what it calls",
    .row_noun = "callee",
    .rows_noun = "callees",
    .shape = SHAPE_NEIGHBOURS,
    .has_percentiles = true,
    .fields = {FUNCTION_FIELDS, TIME_FIELDS, DETAIL_FIELDS, KIND_FIELDS, RECURSION_FIELDS},
    .heading = TOTAL_FIELDS,
    .build = build_callees,
};
