#include "tools/analysis/output/html/functions.h"

#include <stdlib.h>

#include "tools/analysis/output/html/pruning.h"
#include "tools/analysis/report/ranges.h"
#include "tools/analysis/sources/source_text.h"
#include "tools/analysis/views/views.h"

/* In the histogram of durations, each doubling is split into four bars. */
enum { BAR_STEP_ORDER = 2, MAX_SOURCE_LINES = 250 };

struct listed_function {
    uint32_t function;
    double weight;
    const struct row *row; /* NULL if the function has no totals of its own */
};

static void put_latency(struct page_data *data, const struct histogram *durations)
{
    data_open(data, "latency", "{");
    data_integer(data, "min", durations->min_ns);
    data_integer(data, "p50", histogram_quantile(durations, 500000));
    data_integer(data, "p90", histogram_quantile(durations, 900000));
    data_integer(data, "p99", histogram_quantile(durations, 990000));
    data_integer(data, "p999", histogram_quantile(durations, 999000));
    data_integer(data, "max", durations->max_ns);

    struct buffer list = {0};
    histogram_list_bins(durations, &list);
    const struct histogram_bin *bins = (const struct histogram_bin *)list.data;
    size_t count = list.bytes / sizeof *bins;
    data_open(data, "bars", "[");
    for (size_t i = 0; i < count;) {
        uint64_t low_ns = bins[i].low_ns, calls = 0;
        unsigned shift =
            (unsigned)(63 - __builtin_clzll(low_ns | 1 << BAR_STEP_ORDER)) - BAR_STEP_ORDER;
        for (; i < count && bins[i].low_ns >> shift == low_ns >> shift; i++)
            calls += bins[i].count;
        data_integer(data, NULL, low_ns >> shift << shift);
        data_integer(data, NULL, calls);
    }
    data_close(data, "]}");
    data->json.failed |= list.failed;
    buffer_deinit(&list);
}

static void put_source(struct page_data *data, struct source_texts *texts, uint32_t function)
{
    static const char *const STATES[] = {
        [TEXT_UNREADABLE] = "unreadable", [TEXT_VERIFIED] = "verified", [TEXT_OLDER] = "older",
        [TEXT_NEWER] = "newer",           [TEXT_CHANGED] = "changed",
    };
    struct source_excerpt excerpt = source_text_of(texts, function, MAX_SOURCE_LINES);
    data_open(data, "source", "{");
    data_text(data, "state", STATES[excerpt.state]);
    data_flag(data, "cut", excerpt.is_cut);
    data_open(data, "lines", "[");
    const char *line = excerpt.lines;
    for (size_t i = 0; i < excerpt.line_count; i++, line += strlen(line) + 1)
        data_text(data, NULL, line);
    data_close(data, "]}");
}

static void put_totals(struct page_data *data, const struct row *row)
{
    data_open(data, "totals", "{");
    data_open(data, "exclusive", "[");
    data_cost(data, row->calls, &row->exclusive, row->untimed[TIME_EXCLUSIVE]);
    data_close(data, "]");
    data_open(data, "inclusive", "[");
    data_cost(data, row->calls, &row->inclusive, row->untimed[TIME_INCLUSIVE]);
    data_close(data, "]");
    data_integer(data, "untimed", row->untimed_calls);
    data_flag(data, "open", row->open);
    data_flag(data, "lowerBound", row->lower_bound);
    data_flag(data, "holdsUntimed", row_holds_untimed_callees(row));
    data_integer(data, "timedAbove",
                 range_of_times(&row->inclusive).high_ns - row->inclusive.net_ns);
    data_close(data, "}");
}

static void put_names(struct page_data *data, uint32_t function)
{
    struct report *report = data->report;
    const struct function_info *entry = symbolizer_locate(report->symbolizer, function);
    const char *label = display_name(&report->display_names, function);
    const char *signature = symbolizer_signature(report->symbolizer, function);
    data_integer(data, "id", function);
    data_text(data, "label", label);
    if (signature && strcmp(signature, label) != 0)
        data_text(data, "signature", signature);
    data_text(data, "module", entry->module);
    data_text(data, "file", symbolizer_source_path(report->symbolizer, function));
    data_integer(data, "line", entry->line);
}

static int compare_weights(const void *left, const void *right)
{
    const struct listed_function *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return (a->function > b->function) - (a->function < b->function);
}

static void put_list(struct page_data *data, const struct listed_function *list, size_t limit,
                     size_t source_bytes)
{
    struct symbolizer *symbolizer = data->report->symbolizer;
    struct source_texts texts;
    source_texts_init(&texts, symbolizer);
    struct row pruned = {0};
    size_t pruned_count = 0, used_bytes = 0;
    data_open(data, "functions", "[");
    for (size_t i = 0; i < symbolizer->profile->function_count; i++) {
        const struct listed_function *item = &list[i];
        if (data->mentioned[item->function] || (item->row && i < limit)) {
            data_open(data, NULL, "{");
            put_names(data, item->function);
            if (item->row)
                put_totals(data, item->row);
            if (item->row && item->row->durations)
                put_latency(data, item->row->durations);
            size_t start = data->json.bytes;
            if (used_bytes < source_bytes && symbolizer_source_path(symbolizer, item->function))
                put_source(data, &texts, item->function);
            used_bytes += data->json.bytes - start;
            data_close(data, "}");
        } else if (item->row) {
            pruned_count++;
            pruned.calls += item->row->calls;
            times_add(&pruned.exclusive, &item->row->exclusive);
        }
    }
    data_close(data, "]");
    source_texts_deinit(&texts);

    data_open(data, "prunedFunctions", "{");
    data_integer(data, "count", pruned_count);
    data_open(data, "cost", "[");
    data_cost(data, pruned.calls, &pruned.exclusive, (struct untimed_bound){0});
    data_close(data, "]}");
}

void put_functions(struct page_data *data, size_t limit, size_t source_bytes)
{
    struct report *report = data->report, totals;
    size_t count = report->profile->function_count;
    struct listed_function *list = data_allocate(data, count, sizeof *list);
    if (!list)
        return;
    if (report_init(&totals, &VIEW_BY_FUNCTION, (struct selection){.percentiles = true},
                    report->symbolizer)) {
        for (uint32_t i = 0; i < count; i++) {
            list[i].function = i;
            list[i].weight = NEVER_KEPT;
        }
        for (size_t i = 0; i < totals.row_count; i++) {
            const struct row *row = &totals.rows[i];
            list[row->function].row = row;
            list[row->function].weight = weight_of(report, &row->inclusive);
        }
        qsort(list, count, sizeof *list, compare_weights);
        put_list(data, list, limit, source_bytes);
    } else {
        data->json.failed = true;
    }
    report_deinit(&totals);
    free(list);
}
