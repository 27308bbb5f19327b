#include "tools/analysis/views/exclusions.h"

#include <stdlib.h>
#include <string.h>

#include "core/names/pattern.h"
#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/views/views.h"

enum {
    SHORT_CALL_NS = 1000, /* the default of TRACE_TINY_TIME */
    NOTABLE_SHARE = 100,  /* long calls make a function costly if they take a 100th of the run */
    WORTHWHILE_CALLS = 100,
    WORTHWHILE_SHARE = 10000, /* a pattern must remove at least a 10,000th of all calls */
};

uint64_t exclusion_saving_ns(const struct report *report, const struct row *row)
{
    return (uint64_t)((double)(row->calls - row->untimed_calls) * report->timed_call_cost_ns +
                      (double)row->untimed_calls * report->untimed_call_cost_ns + 0.5);
}

/* A costly function must not be excluded. A function is costly if its calls are long on average, or
 * if they are long on some paths and those paths take a notable share of the run. */
static bool find_costly(const struct report *report, bool *costly)
{
    const struct profile *profile = report->profile;
    uint64_t *long_ns = calloc(profile->function_count + 1, sizeof *long_ns);
    if (!long_ns)
        return false;
    uint64_t total_ns = 0;
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        total_ns += path->exclusive.net_ns;
        if (path->inclusive.net_ns / SHORT_CALL_NS >= path->calls)
            long_ns[path->function] += path->inclusive.net_ns;
    }
    for (size_t i = 0; i < report->row_count; i++) {
        const struct row *row = &report->rows[i];
        costly[row->function] = row->inclusive.net_ns / SHORT_CALL_NS >= row->calls ||
                                long_ns[row->function] > total_ns / NOTABLE_SHARE;
    }
    free(long_ns);
    return true;
}

static const char *bare_name(struct symbolizer *symbolizer, size_t function)
{
    char room[PATTERN_BARE_NAME_BYTES];
    const char *name = symbolizer->entries[function].name;
    struct span bare = pattern_bare_name(span_of_text(name), room);
    const char *kept = bare.bytes ? profile_keep_text(symbolizer->profile, bare) : name;
    symbolizer->failed |= !kept;
    return kept ? kept : name;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Makes a row for each pattern that could be suggested. One short pattern covers all instances of a
 * template, unless one of them is costly. Two kinds of function get no pattern: zones, which have
 * no hooks to remove, and functions that only a symbol file names, which the runtime could not
 * match. */
static bool group_by_pattern(struct report *report, const bool *costly)
{
    size_t count = report->profile->function_count, taken_count = 0;
    const char **names = calloc(2 * count + 1, sizeof *names);
    if (!names)
        return false;
    const char **taken = names + count;
    for (size_t i = 0; i < count; i++) {
        names[i] = bare_name(report->symbolizer, i);
        if (costly[i])
            taken[taken_count++] = names[i];
    }
    qsort(taken, taken_count, sizeof *taken, compare_texts);
    for (size_t i = 0; i < count; i++) {
        if (!report->profile->functions[i].symbol[0] ||
            report->symbolizer->entries[i].kind != KIND_FUNCTION)
            names[i] = NULL;
        else if (bsearch(&names[i], taken, taken_count, sizeof *taken, compare_texts))
            names[i] = report->symbolizer->entries[i].name;
    }
    bool grouped = group_paths_by_text(report, names);
    free(names);
    return grouped;
}

/* Keeps the rows that remove enough calls, and adds their patterns to `patterns` in the same
 * order. */
static bool keep_worthwhile(struct report *report, struct pattern_list *patterns)
{
    uint64_t all_calls = 0;
    for (size_t i = 0; i < report->row_count; i++)
        all_calls += report->rows[i].calls;
    size_t kept = 0;
    for (size_t i = 0; i < report->row_count; i++) {
        struct row row = report->rows[i];
        bool frequent = row.calls >= WORTHWHILE_CALLS && row.calls >= all_calls / WORTHWHILE_SHARE;
        if (!row.name || !(frequent || row.lower_bound))
            continue;
        struct buffer pattern = {0};
        pattern_escape(&pattern, span_of_text(row.name));
        row.name = symbolizer_keep(report->symbolizer, &pattern);
        if (!pattern_list_add(patterns, span_of_text(row.name)))
            return false;
        if (patterns->count > kept)
            report->rows[kept++] = row;
    }
    report->row_count = kept;
    return true;
}

/* Drops the patterns that would also exclude a costly function. It uses the same matcher as the
 * runtime, so the two cannot disagree. */
static void drop_harmful(struct report *report, struct pattern_list *patterns, const bool *costly)
{
    for (uint32_t i = 0; i < report->profile->function_count; i++)
        if (costly[i])
            pattern_list_match(patterns,
                               &(struct pattern_subject){
                                   .name = span_of_text(report->symbolizer->entries[i].name),
                                   .symbol = span_of_text(report->profile->functions[i].symbol)});
    size_t kept = 0;
    for (size_t i = 0; i < report->row_count; i++)
        if (!pattern_list_at(patterns, i).matched)
            report->rows[kept++] = report->rows[i];
    report->row_count = kept;
}

static int compare_savings(const void *left, const void *right, void *report)
{
    const struct row *a = left, *b = right;
    uint64_t a_ns = exclusion_saving_ns(report, a), b_ns = exclusion_saving_ns(report, b);
    if (a_ns != b_ns)
        return a_ns > b_ns ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return strcmp(a->name, b->name);
}

static bool build(struct report *report)
{
    if (report->profile->is_sampled)
        return report_refuse(
            report, "--suggest-exclusions needs counts of calls, which a sampled profile lacks");
    bool *costly = calloc(report->profile->function_count + 1, sizeof *costly);
    struct pattern_list patterns = {0};
    bool built = costly && group_paths_by_function(report) && find_costly(report, costly) &&
                 group_by_pattern(report, costly) && keep_worthwhile(report, &patterns);
    if (built) {
        drop_harmful(report, &patterns, costly);
        qsort_r(report->rows, report->row_count, sizeof *report->rows, compare_savings, report);
    }
    pattern_list_deinit(&patterns);
    free(costly);
    return built;
}

static struct value get_saving(struct report *report, const struct row *row, size_t unused)
{
    (void)unused;
    return value_unless_zero(exclusion_saving_ns(report, row));
}

static const struct field EXCLUSION_FIELDS[] = {
    {"pattern", field_name, 0, NULL},
    {"saving_ns", get_saving, 0, NULL},
    {0},
};

const struct view VIEW_SUGGEST_EXCLUSIONS = {
    .name = "suggest-exclusions",
    .help = "patterns for TRACE_EXCLUDE=@FILE, with what each saves",
    .row_noun = "pattern",
    .rows_noun = "patterns",
    .shape = SHAPE_PATTERNS,
    .fields = {EXCLUSION_FIELDS, TIME_FIELDS, DETAIL_FIELDS},
    .build = build,
};
