#include "tools/analysis/output/html/functions.h"

#include <stdlib.h>

#include "tools/analysis/output/html/pruning.h"
#include "tools/analysis/output/tables/table.h"
#include "tools/analysis/report/percentiles.h"

/* In the histogram of durations, each doubling is split into four bars. */
enum { BAR_STEP_ORDER = 2, MAX_SOURCE_LINES = 250 };

struct listed_function {
    uint32_t function;
    double weight;
    const struct row *row; /* NULL if the function has no totals of its own */
};

static void put_latency(struct page_data *data, const struct report *totals, const struct row *row)
{
    data_open(data, "latency", "{");
    data_open(data, "percentiles", "{");
    for (size_t i = 0; i < PERCENTILE_COUNT; i++)
        data_integer(data, PERCENTILES[i].name, row_percentile_ns(row, i));
    data_close(data, "}");
    data_integer(data, "withoutDuration", row_calls_without_duration(totals, row));

    struct buffer list = {0};
    histogram_list_bins(row->durations, &list);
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
    data_flag(data, "hasEnd", excerpt.has_end);
    data_open(data, "lines", "[");
    const char *line = excerpt.lines;
    for (size_t i = 0; i < excerpt.line_count; i++, line += strlen(line) + 1)
        data_text(data, NULL, line);
    data_close(data, "]}");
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
    if (entry->kind != KIND_FUNCTION)
        data_flag(data, "isZone", true);
    if (report->profile->functions[function].flags & FUNCTION_LIBRARY)
        data_flag(data, "isLibrary", true);
    if (report->profile->functions[function].flags & FUNCTION_OVERLAPS)
        data_flag(data, "overlaps", true);
    if (stand_in_bit(report, function))
        data_text(data, "note", stand_in_note(stand_in_bit(report, function)));
}

static int compare_weights(const void *left, const void *right)
{
    const struct listed_function *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return (a->function > b->function) - (a->function < b->function);
}

static void put_figures(struct page_data *data, const struct function_parts *parts,
                        const struct listed_function *item)
{
    const struct function_use *use = &data->functions[item->function];
    data_row(data, "row", item->row);
    if (use->pruned_callers)
        data_integer(data, "prunedCallers", use->pruned_callers);
    if (use->pruned_callees)
        data_integer(data, "prunedCallees", use->pruned_callees);
    if (item->row->durations && data->report->has_clock)
        put_latency(data, parts->totals, item->row);
    if (!item->row->sampled)
        put_slowest_calls(data, parts->calls, item->function);
}

static void put_list(struct page_data *data, const struct function_parts *parts,
                     const struct listed_function *list, size_t limit, size_t source_bytes)
{
    struct symbolizer *symbolizer = data->report->symbolizer;
    struct row pruned = {.sampled = symbolizer->profile->is_sampled};
    size_t pruned_count = 0, used_bytes = 0;
    data_open(data, "functions", "[");
    for (size_t i = 0; i < symbolizer->profile->function_count; i++) {
        const struct listed_function *item = &list[i];
        if (data->functions[item->function].is_mentioned || (item->row && i < limit)) {
            data_open(data, NULL, "{");
            put_names(data, item->function);
            if (item->row)
                put_figures(data, parts, item);
            size_t start = data->json.bytes;
            if (item->row && used_bytes < source_bytes &&
                symbolizer_source_path(symbolizer, item->function))
                put_source(data, parts->texts, item->function);
            used_bytes += data->json.bytes - start;
            data_close(data, "}");
        } else if (item->row) {
            pruned_count++;
            pruned.calls += item->row->calls;
            pruned.untimed_calls += item->row->untimed_calls;
            pruned.lower_bound |= item->row->lower_bound;
            times_add(&pruned.exclusive, &item->row->exclusive);
        }
    }
    data_close(data, "]");

    data_row(data, "total", &parts->totals->total);
    pruned.inclusive = pruned.exclusive;
    data_open(data, "prunedFunctions", "{");
    data_integer(data, "count", pruned_count);
    data_row(data, "row", &pruned);
    data_close(data, "}");
}

void put_functions(struct page_data *data, const struct function_parts *parts, size_t limit,
                   size_t source_bytes)
{
    size_t count = data->report->profile->function_count;
    struct listed_function *list = data_allocate(data, count, sizeof *list);
    if (!list)
        return;
    for (uint32_t i = 0; i < count; i++)
        list[i] = (struct listed_function){.function = i, .weight = NEVER_KEPT};
    for (size_t i = 0; i < parts->totals->row_count; i++) {
        const struct row *row = &parts->totals->rows[i];
        list[row->function].row = row;
        list[row->function].weight = weight_of(data->report, &row->inclusive);
    }
    qsort(list, count, sizeof *list, compare_weights);
    put_list(data, parts, list, limit, data->report->selection.omits_source ? 0 : source_bytes);
    free(list);
}
