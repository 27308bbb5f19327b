#include "tools/analysis/output/html/usage.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/output/html/pruning.h"
#include "tools/analysis/report/values/lock_holders.h"
#include "tools/analysis/views/views.h"

void page_usage_init(struct page_usage *usage, struct page_data *data)
{
    *usage = (struct page_usage){0};
    if (profile_records(data->report->profile, RECORDS_LOCKS))
        data_report(data, &usage->locks, &VIEW_LOCKS);
    if (profile_records(data->report->profile, RECORDS_ALLOCATIONS) &&
        data_report(data, &usage->allocations, &VIEW_ALLOCATIONS))
        data_report(data, &usage->allocation_tree, &VIEW_ALLOCATIONS_BY_PATH);
}

void page_usage_deinit(struct page_usage *usage)
{
    report_deinit(&usage->locks);
    report_deinit(&usage->allocations);
    report_deinit(&usage->allocation_tree);
}

static void put_lock(struct page_data *data, const struct row *row)
{
    struct buffer text = {0};
    append(&text, row->usage->name);
    put_lock_holder(data->report, row->usage, &text);
    data_built_text(data, "lock", &text);
    data_integer(data, "waiting", row->usage->ns);
    data_integer(data, "waits", row->usage->count);
}

static void put_allocations(struct page_data *data, const struct row *row)
{
    data_integer(data, "depth", row->depth);
    data_integer(data, "inclusive", row->weight);
    data_integer(data, "bytes", row->usage->bytes);
    data_integer(data, "count", row->usage->count);
    data_integer(data, "live", row->usage->live_bytes);
    data_integer(data, "peak", row->usage->peak_bytes);
}

static void put_rows(struct page_data *data, const char *key, const struct report *report,
                     size_t limit, void (*put)(struct page_data *data, const struct row *row))
{
    if (!report->row_count)
        return;
    double *weights = data_allocate(data, report->row_count, sizeof *weights);
    for (size_t i = 0; weights && i < report->row_count; i++)
        weights[i] = (double)report->rows[i].weight;
    bool *kept = weights ? keep_heaviest(weights, report->row_count, limit) : NULL;
    data->json.failed |= !kept;
    data_open(data, key, "{");
    data_integer(data, "pruned", less(report->row_count, limit));
    data_integer(data, "bytes", report->total.usage->bytes);
    data_open(data, "rows", "[");
    for (size_t i = 0; kept && i < report->row_count; i++) {
        if (!kept[i])
            continue;
        data_open(data, NULL, "{");
        data_function(data, "fn", report->rows[i].function);
        if (report->rows[i].function == PROFILE_NONE)
            data_text(data, "label", report->rows[i].name);
        put(data, &report->rows[i]);
        data_close(data, "}");
    }
    data_close(data, "]}");
    free(kept);
    free(weights);
}

void put_usage(struct page_data *data, struct page_usage *usage, size_t limit)
{
    put_rows(data, "locks", &usage->locks, limit, put_lock);
    put_rows(data, "allocations", &usage->allocations, limit, put_allocations);
    put_rows(data, "allocationTree", &usage->allocation_tree, limit, put_allocations);
}
