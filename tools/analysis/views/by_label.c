/* --by-label: one row for each value of a label's key, and one for the work that was done without
 * that key. The rows are sums of paths, so --focus applies to them. */
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/report/fields.h"
#include "tools/analysis/report/grouping.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/report/ranges.h"
#include "tools/analysis/views/views.h"

enum { NAMED_KEYS = 10 };

struct valued_set {
    const char *value; /* NULL if the set of labels lacks the key */
    uint32_t set;
};

static const char *value_of(const struct profile_labels *labels, const char *key)
{
    for (size_t i = 0; i < labels->count; i++)
        if (strcmp(labels->keys[i], key) == 0)
            return labels->values[i];
    return NULL;
}

static bool refuse_key(struct report *report)
{
    const struct profile *profile = report->profile;
    const char *keys[NAMED_KEYS + 1];
    size_t count = 0;
    for (size_t set = 0; set < profile->labels_count; set++) {
        for (size_t i = 0; i < profile->labels[set].count && count <= NAMED_KEYS; i++) {
            size_t known = 0;
            keys[count] = profile->labels[set].keys[i];
            while (strcmp(keys[known], keys[count]) != 0)
                known++;
            count += known == count;
        }
    }
    struct buffer advice = {0};
    append(&advice, count ? "the keys are " : "there are no labels, which trace_label() sets");
    for (size_t i = 0; i < count && i < NAMED_KEYS; i++)
        append_format(&advice, "%s'%s'", i ? ", " : "", keys[i]);
    append(&advice, count > NAMED_KEYS ? " and more" : "");
    return report_refuse(report, "--by-label '%s' is no key in the trace; %s",
                         report->selection.argument, symbolizer_keep(report->symbolizer, &advice));
}

static int compare_values(const void *left, const void *right)
{
    const char *a = ((const struct valued_set *)left)->value;
    const char *b = ((const struct valued_set *)right)->value;
    return a && b ? strcmp(a, b) : !a - !b;
}

/* Sets of labels that have the same value for the key share a row. Returns whether any set has the
 * key. */
static bool assign_rows(struct report *report, struct valued_set *sets, uint32_t *row_of)
{
    const struct profile *profile = report->profile;
    for (uint32_t i = 0; i < profile->labels_count; i++)
        sets[i] = (struct valued_set){value_of(&profile->labels[i], report->selection.argument), i};
    qsort(sets, profile->labels_count, sizeof *sets, compare_values);
    for (uint32_t i = 0, row = 0; i < profile->labels_count; i++) {
        if (compare_values(&sets[i], &sets[row]) != 0)
            row = i;
        row_of[sets[i].set] = row;
        report->rows[row].name = sets[i].value;
    }
    return sets[0].value != NULL;
}

/* Frames that were already open when a label was set are part of that label's paths, but have no
 * calls there. The outermost calls of a label are therefore not the roots of its paths. */
static bool add_paths(struct report *report, const uint32_t *row_of)
{
    const struct profile *profile = report->profile;
    uint32_t outermost_depth = UINT32_MAX;
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        struct row *row = &report->rows[row_of[path->labels]];
        row_add_path(row, profile, path, path->parent == PROFILE_NONE);
        /* A label has one time, of whole trees. */
        row->exclusive.margins = row->inclusive.margins;
        row->untimed[TIME_EXCLUSIVE] = row->untimed[TIME_INCLUSIVE];
        row->unseen[TIME_EXCLUSIVE] = row->unseen[TIME_INCLUSIVE];
        row->untimed_callees_ns = 0;
        if (path->depth > outermost_depth)
            continue;
        outermost_depth = path->calls ? path->depth : UINT32_MAX;
        /* A summary does not record which of its folded calls were outermost. */
        if (profile->functions[path->function].flags & FUNCTION_OVERFLOW) {
            row->lower_bound = true;
            continue;
        }
        row->marked_calls += path->calls;
        if (!row_add_durations(report, row, &path->durations))
            return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < report->row_count; i++)
        if (report->rows[i].calls || report->rows[i].inclusive.raw_ns)
            report->rows[kept++] = report->rows[i];
    report->row_count = kept;
    return true;
}

static bool build(struct report *report)
{
    size_t count = report->profile->labels_count;
    struct valued_set *sets = calloc(count + 1, sizeof *sets);
    uint32_t *row_of = calloc(count + 1, sizeof *row_of);
    bool built = sets && row_of && report_make_rows(report, count) &&
                 (assign_rows(report, sets, row_of) || refuse_key(report)) &&
                 add_paths(report, row_of);
    free(sets);
    free(row_of);
    return built;
}

static void put_label(struct report *report, const struct row *row, struct buffer *out)
{
    if (row->name)
        append_format(out, "%s=%s", report->selection.argument, row->name);
    else
        append_format(out, "(no %s)", report->selection.argument);
}

static struct value get_key(struct report *report, const struct row *row, size_t unused)
{
    (void)row, (void)unused;
    return value_text(report->selection.argument);
}

static struct value get_value(struct report *report, const struct row *row, size_t unused)
{
    (void)report, (void)unused;
    return (struct value){row->name ? VALUE_TEXT : VALUE_NULL, .text = row->name};
}

static const struct field LABEL_FIELDS[] = {
    {"label", get_key, 0, NULL},
    {"value", get_value, 0, NULL},
    {"outermost_calls", field_calls, IN_ROW(marked_calls), NULL},
    {0},
};

static const struct field MARK_FIELDS[] = {
    {"lower_bound", field_flag, IN_ROW(lower_bound), NULL},
    {"open", field_flag, IN_ROW(open), NULL},
    {0},
};

const struct view VIEW_BY_LABEL = {
    .name = "by-label",
    .value = "KEY",
    .help = "calls and time under each value of a label",
    .row_noun = "label",
    .rows_noun = "labels",
    .shape = SHAPE_LABELS,
    .needs_labels = true,
    .has_percentiles = true,
    .fields = {LABEL_FIELDS, TIME_FIELDS, MARK_FIELDS},
    .build = build,
    .put_label = put_label,
};
