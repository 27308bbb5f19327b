#include "tools/analysis/output/html/difference.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/compare/diff/diff_table.h"
#include "tools/analysis/compare/measurements.h"
#include "tools/analysis/output/html/pruning.h"

/* The cells of a change, from DIFF_BASE to DIFF_NOISE. */
enum { CHANGE_TEXTS = DIFF_NOISE - DIFF_BASE + 1 };

bool page_difference_init(struct page_difference *difference, const struct report *report)
{
    const struct comparison *comparison = report->comparison;
    struct selection all = {.raw = report->selection.raw, .running = report->selection.running};
    *difference = (struct page_difference){0};
    return !comparison ||
           diff_report_init(&difference->functions, &difference->view,
                            comparison->functions ? comparison->functions : comparison, all,
                            report->symbolizer, false);
}

/* The page shows the cells of the command line's table. It uses the numbers only to sort, and for
 * widths and colours. */
static void put_change(struct page_data *data, const char *key, struct change change,
                       const struct number texts[CHANGE_TEXTS])
{
    data_open(data, key, "[");
    data_real(data, NULL, change.base);
    data_real(data, NULL, change.now);
    data_flag(data, NULL, change.verdict == VERDICT_CHANGED);
    for (size_t i = 0; i < CHANGE_TEXTS; i++)
        data_text(data, NULL, texts[i].text);
    data_close(data, "]");
}

static struct diff_cells put_time(struct page_data *data, const char *key,
                                  const struct comparison *comparison,
                                  const struct comparison_row *row, enum metric metric)
{
    struct diff_cells cells = diff_cells_of(comparison, row, metric);
    put_change(data, key, comparison_change(comparison, row, metric), &cells.of[DIFF_BASE]);
    return cells;
}

static void put_row(struct page_data *data, const struct comparison *comparison,
                    const struct comparison_row *row)
{
    data_open(data, NULL, "{");
    data_function(data, "fn", row->function);
    if (row->function == PROFILE_NONE) {
        data_text(data, "label", row->label);
        data_text(data, "module", row->module);
        data_text(data, "file", row->file);
        data_integer(data, "line", row->line);
    }
    data_integer(data, "depth", row->depth);
    struct diff_cells inclusive = put_time(data, "inclusive", comparison, row, METRIC_INCLUSIVE);
    struct diff_cells exclusive = put_time(data, "exclusive", comparison, row, METRIC_EXCLUSIVE);
    const struct diff_cells *cells = comparison->by_path ? &inclusive : &exclusive;
    struct change calls = comparison_change(comparison, row, METRIC_CALLS);
    if (cells->has_bounded_calls)
        calls = (struct change){NAN, NAN, .verdict = VERDICT_UNKNOWN};
    put_change(data, "calls", calls,
               (struct number[CHANGE_TEXTS]){cells->base_calls, cells->of[DIFF_CALLS],
                                             cells->of[DIFF_CALLS_CHANGE]});
    data_text(data, "status", cells->of[DIFF_STATUS].text);
    data_close(data, "}");
}

/* A row weighs at least as much as any row below it, so that no row is kept without its parent. Its
 * own time does not ensure that, because the typical times of several runs need not add up. */
static bool *keep_paths(const struct comparison *comparison, size_t limit)
{
    double *weights = calloc(comparison->row_count + 1, sizeof *weights);
    if (!weights)
        return NULL;
    for (size_t i = comparison->row_count; i-- > 0;) {
        const struct comparison_row *row = &comparison->rows[i];
        struct change change = comparison_change(comparison, row, METRIC_INCLUSIVE);
        weights[i] = fmax(weights[i], fmax(change.base, change.now));
        if (row->parent != PROFILE_NONE)
            weights[row->parent] = fmax(weights[row->parent], weights[i]);
    }
    bool *kept = keep_heaviest(weights, comparison->row_count, limit);
    free(weights);
    return kept;
}

static void put_paths(struct page_data *data, const struct comparison *comparison, size_t limit)
{
    size_t count = comparison->by_path ? comparison->row_count : 0;
    bool *kept = count ? keep_paths(comparison, limit) : NULL;
    data->json.failed |= count && !kept;
    data_open(data, "paths", "{");
    data_integer(data, "pruned", less(count, limit));
    data_open(data, "rows", "[");
    for (size_t i = 0; kept && i < count; i++)
        if (kept[i])
            put_row(data, comparison, &comparison->rows[i]);
    data_close(data, "]}");
    free(kept);
}

static void put_ranked_functions(struct page_data *data, const struct report *ranked, size_t limit)
{
    data_open(data, "functions", "{");
    data_integer(data, "pruned", less(ranked->row_count, limit));
    data_open(data, "rows", "[");
    for (size_t i = 0; i < ranked->row_count && i < limit; i++)
        put_row(data, ranked->comparison, &ranked->comparison->rows[ranked->rows[i].subject]);
    data_close(data, "]}");
}

static void put_shortfalls(struct page_data *data, const struct runs *runs)
{
    data_open(data, "shortfalls", "[");
    for (size_t i = 0; i < runs->base_count + runs->new_count; i++) {
        if (!runs->all[i].incomplete)
            continue;
        struct buffer text = {0};
        append_format(&text, "%s: %s",
                      i < runs->base_count ? "the base is incomplete" : "a new run is incomplete",
                      runs->all[i].incomplete);
        data_built_text(data, NULL, &text);
    }
    data_close(data, "]");
}

void put_difference(struct page_data *data, const struct page_difference *difference, size_t limit)
{
    const struct comparison *comparison = data->report->comparison;
    if (!comparison)
        return;
    struct buffer totals = {0}, counts = {0};
    diff_put_totals(&totals, &difference->functions);
    diff_put_counts(&counts, &difference->functions);
    data_open(data, "difference", "{");
    data_text(data, "base", comparison->base_name);
    data_built_text(data, "totals", &totals);
    data_built_text(data, "counts", &counts);
    data_flag(data, "hasNoise", comparison->has_noise);
    put_shortfalls(data, comparison->measurements->runs);
    put_paths(data, comparison, limit);
    put_ranked_functions(data, &difference->functions, limit);
    data_close(data, "}");
}
