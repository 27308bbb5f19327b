#include "tools/analysis/compare/diff/diff_view.h"

#include <math.h>
#include <stdlib.h>

#include "tools/analysis/compare/diff/diff_fields.h"
#include "tools/analysis/compare/measurements.h"
#include "tools/analysis/report/ranking.h"
#include "tools/analysis/views/views.h"

const char *const ROW_STATUS_NAMES[ROW_STATUS_COUNT] = {"same",    "noise",    "unknown",
                                                        "changed", "appeared", "vanished"};

struct diff_facts {
    size_t status_counts[ROW_STATUS_COUNT];
    enum metric leading_time;
};

struct standing {
    uint32_t row;
    enum row_status status;
    double sizes[2];
};

static bool build_nothing(struct report *report)
{
    return report_make_rows(report, 0);
}

const struct view VIEW_DIFF = {
    .name = "diff",
    .row_noun = "function",
    .rows_noun = "functions",
    .shape = SHAPE_CODE,
    .heading = DIFF_HEADING_FIELDS,
    .build = build_nothing,
};

static struct diff_facts *facts_of(const struct report *report)
{
    return (void *)report->facts.data;
}

const size_t *diff_status_counts(const struct report *report)
{
    return facts_of(report)->status_counts;
}

enum metric diff_leading_time(const struct report *report)
{
    return facts_of(report)->leading_time;
}

static enum metric time_of_sort_key(enum sort_key key, bool by_path)
{
    static const enum metric METRICS[] = {[SORT_EXCLUSIVE] = METRIC_EXCLUSIVE,
                                          [SORT_INCLUSIVE] = METRIC_INCLUSIVE,
                                          [SORT_MEAN] = METRIC_MEAN,
                                          [SORT_WAITING] = METRIC_WAITING};
    if (key >= SORT_MIN)
        return METRIC_MIN + (key - SORT_MIN);
    if (key == SORT_DEFAULT || key == SORT_CALLS || key == SORT_NAME)
        return by_path ? METRIC_INCLUSIVE : METRIC_EXCLUSIVE;
    return METRICS[key];
}

enum row_status diff_status_of(const struct comparison_row *row, struct change calls,
                               struct change time)
{
    if (row->match == ROW_APPEARED || row->match == ROW_VANISHED)
        return row->match == ROW_APPEARED ? STATUS_OF_APPEARED : STATUS_OF_VANISHED;
    enum verdict verdict = calls.verdict > time.verdict ? calls.verdict : time.verdict;
    return verdict == VERDICT_CHANGED ? STATUS_OF_CHANGED
           : verdict == VERDICT_NOISE ? STATUS_OF_NOISE
           : verdict == VERDICT_SAME  ? STATUS_OF_SAME
                                      : STATUS_OF_UNKNOWN;
}

enum row_status diff_row_status(const struct report *report, const struct comparison_row *row)
{
    return diff_status_of(row, comparison_change(report->comparison, row, METRIC_CALLS),
                          comparison_change(report->comparison, row, diff_leading_time(report)));
}

static double size_of(struct change change)
{
    if (change.verdict == VERDICT_UNKNOWN)
        return fmax(fmax(change.base, change.now), 0);
    return fabs(change.verdict == VERDICT_CHANGED ? change.growth : change.now - change.base);
}

/* Sorts the least important row first. Rows that changed, appeared or vanished are sorted together
 * by size, and all of them rank above the other rows. */
static int compare_standings(const void *left, const void *right)
{
    const struct standing *a = left, *b = right;
    if (a->status != b->status && (a->status < STATUS_OF_CHANGED || b->status < STATUS_OF_CHANGED))
        return a->status < b->status ? -1 : 1;
    size_t i = a->sizes[0] == b->sizes[0];
    return (a->sizes[i] > b->sizes[i]) - (a->sizes[i] < b->sizes[i]);
}

static struct standing describe_row(struct report *report, uint32_t index, bool by_calls)
{
    const struct comparison_row *subject = &report->comparison->rows[index];
    struct change calls = comparison_change(report->comparison, subject, METRIC_CALLS);
    struct change time = comparison_change(report->comparison, subject, diff_leading_time(report));
    struct row *row = &report->rows[index];
    row->name = subject->name;
    row->parent = subject->parent;
    row->depth = subject->depth;
    if (report->selection.min_time_ns) {
        struct change whole = comparison_change(report->comparison, subject, METRIC_INCLUSIVE);
        row->inclusive.raw_ns = row->inclusive.net_ns =
            (uint64_t)fmin(fmax(fmax(whole.base, whole.now), 0), 0x1p63);
    }
    struct standing standing = {index, diff_status_of(subject, calls, time), {0}};
    standing.sizes[by_calls] = time.verdict || !calls.verdict ? size_of(time) : 0;
    standing.sizes[!by_calls] = size_of(calls);
    facts_of(report)->status_counts[standing.status]++;
    return standing;
}

/* Keeps the marked rows and their ancestors. It overwrites the marks with the rows' new
 * positions. */
static void drop_unmarked(struct report *report, uint32_t *marks)
{
    struct row *rows = report->rows;
    for (size_t i = report->row_count; i-- > 0;)
        if (marks[i] && rows[i].parent != PROFILE_NONE)
            marks[rows[i].parent] = true;
    uint32_t kept = 0;
    for (size_t i = 0; i < report->row_count; i++) {
        if (!marks[i])
            continue;
        marks[i] = kept;
        rows[kept] = rows[i];
        if (rows[kept].parent != PROFILE_NONE)
            rows[kept].parent = marks[rows[kept].parent];
        kept++;
    }
    report->row_count = kept;
}

/* Each row gets its rank as its number of calls. rank_rows can then sort and cut the diff like any
 * other tree. */
static bool make_rows(struct report *report, bool changes_only)
{
    size_t count = report->comparison->row_count;
    struct standing *standings = calloc(count + 1, sizeof *standings);
    uint32_t *marks = calloc(count + 1, sizeof *marks);
    bool made = standings && marks && report_make_rows(report, count);
    if (made) {
        for (uint32_t i = 0; i < count; i++) {
            standings[i] = describe_row(report, i, report->selection.sort == SORT_CALLS);
            marks[i] = !changes_only || standings[i].status != STATUS_OF_SAME;
        }
        qsort(standings, count, sizeof *standings, compare_standings);
        for (size_t i = 0, place = 0; i < count; i++) {
            place += i && compare_standings(&standings[i - 1], &standings[i]) != 0;
            report->rows[standings[i].row].calls = place;
        }
        drop_unmarked(report, marks);
        if (report->selection.sort != SORT_NAME)
            report->selection.sort = SORT_CALLS;
    }
    free(standings);
    free(marks);
    return made && rank_rows(report);
}

static bool warn_of_missing_times(const struct report *report)
{
    const struct comparison *comparison = report->comparison;
    enum metric metric = diff_leading_time(report);
    bool has_raw = false;
    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct comparison_row *row = &comparison->rows[i];
        if (row->match != ROW_IN_BOTH && row->match != ROW_VANISHED)
            continue;
        if (!isnan(comparison_value(comparison, row, metric, SIDE_BASE, report->selection.raw)))
            return true;
        has_raw |= !isnan(comparison_value(comparison, row, metric, SIDE_BASE, true));
    }
    if (diff_status_counts(report)[STATUS_OF_APPEARED] == comparison->row_count)
        return true;
    return profile_warn(report->profile, "%s gives no %s time%s", comparison->base_name,
                        METRIC_NAMES[metric],
                        has_raw ? " that is net; --raw compares raw times" : " to compare with");
}

bool diff_report_init(struct report *report, struct view *view, const struct comparison *comparison,
                      struct selection selection, struct symbolizer *symbolizer, bool changes_only)
{
    struct diff_facts facts = {.leading_time =
                                   time_of_sort_key(selection.sort, comparison->by_path)};
    const struct field **set = view->fields;
    *view = VIEW_DIFF;
    if (comparison->by_path) {
        view->shape = SHAPE_TREE;
        view->row_noun = VIEW_BY_PATH.row_noun;
        view->rows_noun = VIEW_BY_PATH.rows_noun;
        *set++ = VIEW_BY_PATH.fields[0];
    }
    *set++ = DIFF_FIELDS;
    *set = selection.percentiles ? DIFF_PERCENTILE_FIELDS : NULL;
    selection.percentiles = false;
    if (!report_init(report, view, selection, symbolizer))
        return false;
    report->comparison = comparison;
    buffer_put(&report->facts, &facts, sizeof facts);
    return !report->facts.failed && make_rows(report, changes_only) &&
           warn_of_missing_times(report);
}
