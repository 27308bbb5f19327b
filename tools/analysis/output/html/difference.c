#include "tools/analysis/output/html/difference.h"

#include <math.h>
#include <stdlib.h>

#include "tools/analysis/compare/comparison.h"
#include "tools/analysis/output/html/pruning.h"

static void put_change(struct page_data *data, const char *key, struct change change)
{
    static const char *const VERDICTS[] = {
        [VERDICT_UNKNOWN] = "unknown",
        [VERDICT_SAME] = "same",
        [VERDICT_NOISE] = "noise",
        [VERDICT_CHANGED] = "changed",
    };
    data_open(data, key, "[");
    data_real(data, NULL, round(change.base));
    data_real(data, NULL, round(change.now));
    data_text(data, NULL, VERDICTS[change.verdict]);
    data_real(data, NULL, round(change.base_range.low));
    data_real(data, NULL, round(change.base_range.high));
    data_real(data, NULL, round(change.now_range.low));
    data_real(data, NULL, round(change.now_range.high));
    data_close(data, "]");
}

static void put_changes(struct page_data *data, const struct comparison *comparison,
                        const struct comparison_row *row)
{
    put_change(data, "calls", comparison_change(comparison, row, METRIC_CALLS));
    put_change(data, "exclusive", comparison_change(comparison, row, METRIC_EXCLUSIVE));
    put_change(data, "inclusive",
               comparison_change(comparison, row, row ? METRIC_INCLUSIVE : METRIC_EXCLUSIVE));
}

/* A row weighs at least as much as any row below it, so that no row is kept without its parent. Its
 * own time does not ensure that, because the typical times of several runs need not add up. */
static bool *keep_rows(const struct comparison *comparison, size_t limit)
{
    double *weights = calloc(comparison->row_count + 1, sizeof *weights);
    if (!weights)
        return NULL;
    for (size_t i = comparison->row_count; i-- > 0;) {
        const struct comparison_row *row = &comparison->rows[i];
        struct change change = comparison_change(comparison, row, METRIC_INCLUSIVE);
        weights[i] = fmax(weights[i], fmax(change.base, change.now));
        if (comparison->by_path && row->parent != PROFILE_NONE)
            weights[row->parent] = fmax(weights[row->parent], weights[i]);
    }
    bool *kept = keep_heaviest(weights, comparison->row_count, limit);
    free(weights);
    return kept;
}

static void put_rows(struct page_data *data, const char *key, const struct comparison *comparison,
                     size_t limit)
{
    static const char *const MATCHES[] = {
        [ROW_IN_BOTH] = "both",
        [ROW_APPEARED] = "appeared",
        [ROW_VANISHED] = "vanished",
        [ROW_UNLISTED] = "unlisted",
    };
    size_t count = comparison ? comparison->row_count : 0;
    bool *kept = comparison ? keep_rows(comparison, limit) : NULL;
    data->json.failed |= comparison && !kept;
    data_open(data, key, "{");
    data_integer(data, "pruned", count > limit ? count - limit : 0);
    data_open(data, "rows", "[");
    for (size_t i = 0; kept && i < count; i++) {
        const struct comparison_row *row = &comparison->rows[i];
        if (!kept[i])
            continue;
        data_open(data, NULL, "{");
        data_function(data, "fn", row->function);
        if (row->function == PROFILE_NONE)
            data_text(data, "label", row->label);
        data_integer(data, "depth", row->depth);
        data_text(data, "match", MATCHES[row->match]);
        put_changes(data, comparison, row);
        data_close(data, "}");
    }
    data_close(data, "]}");
    free(kept);
}

void put_difference(struct page_data *data, size_t limit)
{
    const struct comparison *comparison = data->report->comparison;
    if (!comparison)
        return;
    data_open(data, "difference", "{");
    data_text(data, "base", comparison->base_name);
    data_integer(data, "baseRuns", comparison->base_runs);
    data_integer(data, "newRuns", comparison->new_runs);
    put_changes(data, comparison, NULL);
    put_rows(data, "paths", comparison->by_path ? comparison : NULL, limit);
    put_rows(data, "functions", comparison->by_path ? comparison->functions : comparison, limit);
    data_close(data, "}");
}
