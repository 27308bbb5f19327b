/* --callers and --callees: the functions next to the named ones on any path. Each moment inside the
 * named ones goes to one row, so that under recursion the rows still add up. Reached through VIEWS.
 */
#include <stdlib.h>

#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/views/chosen_functions.h"
#include "tools/analysis/views/views.h"

/* There is a row for each function, and then one for having no caller. */
struct survey {
    struct report *report;
    const bool *named;
    bool *used; /* by row */
    /* By path: the row of the callee that leads to it from the nearest named frame above, or
     * PROFILE_NONE if there is no such frame. */
    uint32_t *callee_of;
};

static bool is_named(const struct survey *survey, uint32_t path)
{
    return path != PROFILE_NONE && survey->named[PATH_AT(survey->report->profile, path)->function];
}

static bool add_calls(struct survey *survey, uint32_t index, const struct profile_path *path,
                      bool recursive)
{
    struct row *row = &survey->report->rows[index];
    survey->used[index] = true;
    row_add_path(row, survey->report->profile, path, !recursive);
    row->marked_calls += recursive ? path->calls : 0;
    return row_add_durations(survey->report, row, &path->durations);
}

/* A moment belongs to the caller of the outermost named frame. */
static bool add_to_caller(struct survey *survey, uint32_t index)
{
    const struct profile *profile = survey->report->profile;
    const struct profile_path *path = PATH_AT(profile, index);
    if (!is_named(survey, index))
        return true;
    uint32_t row = path->parent == PROFILE_NONE ? (uint32_t)profile->function_count
                                                : PATH_AT(profile, path->parent)->function;
    return add_calls(survey, row, path, survey->callee_of[index] != PROFILE_NONE);
}

/* A moment belongs to the callee of the innermost named frame. */
static bool add_to_callee(struct survey *survey, uint32_t index)
{
    const struct profile_path *path = PATH_AT(survey->report->profile, index);
    if (survey->callee_of[index] == PROFILE_NONE)
        return true;
    struct row *row = &survey->report->rows[survey->callee_of[index]];
    if (is_named(survey, path->parent)) {
        bool recursive = is_named(survey, index);
        bool added = add_calls(survey, path->function, path, recursive);
        if (recursive)
            row->exclusive = (struct times){0};
        return added;
    }
    if (is_named(survey, index)) {
        row->inclusive.raw_ns -= path->inclusive.raw_ns;
        row->inclusive.net_ns -= path->inclusive.net_ns;
        row->inclusive.waiting_ns -= path->inclusive.waiting_ns;
        row->leads_back = true;
    }
    return true;
}

static bool survey_paths(struct survey *survey, bool (*add)(struct survey *survey, uint32_t path))
{
    struct report *report = survey->report;
    const struct profile *profile = report->profile;
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        if (is_named(survey, path->parent))
            survey->callee_of[i] = path->function;
        else
            survey->callee_of[i] =
                path->parent == PROFILE_NONE ? PROFILE_NONE : survey->callee_of[path->parent];
        if (is_named(survey, i))
            row_add_path(&report->total, profile, path, survey->callee_of[i] == PROFILE_NONE);
        if (!add(survey, i))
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

static bool build_with(struct report *report, bool (*add)(struct survey *survey, uint32_t path))
{
    struct profile *profile = report->profile;
    bool *named = report_find_named(report);
    struct survey survey = {
        .report = report,
        .named = named,
        .used = calloc(profile->function_count + 1, sizeof *survey.used),
        .callee_of = calloc(profile->path_count + 1, sizeof *survey.callee_of),
    };
    bool built = named && survey.used && survey.callee_of &&
                 report_make_rows(report, profile->function_count + 1) &&
                 survey_paths(&survey, add);
    if (built)
        keep_used_rows(report, survey.used);
    free(named);
    free(survey.used);
    free(survey.callee_of);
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

static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    append(out, row->function == PROFILE_NONE
                    ? "(no instrumented caller)"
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

static const struct field TOTAL_FIELDS[] = {
    {"total_calls", get_total_calls, IN_ROW(calls), NULL},
    {"total_inclusive_ns", get_total_time, IN_ROW(inclusive.raw_ns), NULL},
    {"total_exclusive_ns", get_total_time, IN_ROW(exclusive.raw_ns), NULL},
    {"total_inclusive_net_ns", get_total_time, IN_ROW(inclusive.net_ns), NULL},
    {"total_exclusive_net_ns", get_total_time, IN_ROW(exclusive.net_ns), NULL},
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
