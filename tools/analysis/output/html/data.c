#include "tools/analysis/output/html/data.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/array.h"
#include "tools/analysis/model/untimed_calls.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/report/ranges.h"

static bool needs_comma(const struct buffer *json)
{
    return json->bytes && json->data[json->bytes - 1] != '[' && json->data[json->bytes - 1] != '{';
}

static void start_value(struct buffer *json, const char *key)
{
    if (needs_comma(json))
        append(json, ",");
    if (key) {
        append(json, "\"");
        append(json, key);
        append(json, "\":");
    }
}

void data_open(struct page_data *data, const char *key, const char *bracket)
{
    start_value(&data->json, key);
    append(&data->json, bracket);
}

void data_close(struct page_data *data, const char *bracket)
{
    append(&data->json, bracket);
}

/* Nearly all of a page's data is small numbers in lists. */
void data_integer(struct page_data *data, const char *key, uint64_t integer)
{
    struct buffer *json = &data->json;
    if (!key && integer < 10 && json->capacity - json->bytes >= 2 && needs_comma(json)) {
        json->data[json->bytes++] = ',';
        json->data[json->bytes++] = (uint8_t)('0' + integer);
        return;
    }
    start_value(json, key);
    put_integer(json, integer);
}

void data_signed(struct page_data *data, const char *key, int64_t integer)
{
    if (integer >= 0) {
        data_integer(data, key, (uint64_t)integer);
        return;
    }
    start_value(&data->json, key);
    append(&data->json, "-");
    put_integer(&data->json, -(uint64_t)integer);
}

void data_real(struct page_data *data, const char *key, double real)
{
    start_value(&data->json, key);
    if (isfinite(real))
        append_format(&data->json, "%.12g", real);
    else
        append(&data->json, "null");
}

void data_flag(struct page_data *data, const char *key, bool flag)
{
    start_value(&data->json, key);
    append(&data->json, flag ? "true" : "false");
}

void data_text(struct page_data *data, const char *key, const char *text)
{
    start_value(&data->json, key);
    if (!text) {
        append(&data->json, "null");
        return;
    }
    struct buffer plain = {0};
    escape_for_terminal(&plain, text);
    escape_for_json(&data->json, terminated(&plain));
    data->json.failed |= plain.failed;
    buffer_deinit(&plain);
}

void data_built_text(struct page_data *data, const char *key, struct buffer *text)
{
    data_text(data, key, terminated(text));
    data->json.failed |= text->failed;
    buffer_deinit(text);
}

void data_function(struct page_data *data, const char *key, uint32_t function)
{
    if (function == PROFILE_NONE) {
        data_signed(data, key, -1);
        return;
    }
    data->functions[function].is_mentioned = true;
    data_integer(data, key, function);
}

static void put_times(struct page_data *data, const struct times *times,
                      struct untimed_bound untimed, struct doubt unseen)
{
    data_integer(data, NULL, times->raw_ns);
    data_signed(data, NULL, (int64_t)(times->raw_ns - times->net_ns));
    data_integer(data, NULL, times->waiting_ns);
    data_integer(data, NULL, times->waiting_parts.blocked);
    data_integer(data, NULL, times->waiting_parts.preempted);
    data_integer(data, NULL, times->margins.below_ns + unseen.below.ns);
    data_integer(data, NULL, times->margins.above_ns);
    untimed = untimed_bound_least(untimed, data->report->untimed);
    untimed_bound_add(&untimed, unseen.above);
    data_integer(data, NULL, untimed.ns);
    data_integer(data, NULL, untimed.running_ns);
}

void data_row_items(struct page_data *data, const struct row *row)
{
    const bool flags[] = {row->open, row->lower_bound, row->leads_back, row->sampled};
    uint64_t bits = 0;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        bits |= (uint64_t)flags[i] << i;
    data_integer(data, NULL, bits);
    data_integer(data, NULL, row->calls);
    data_integer(data, NULL, row->untimed_calls);
    data_integer(data, NULL, row->marked_calls);
    data_integer(data, NULL, row->untimed_callees_ns);
    put_times(data, &row->exclusive, row->untimed[TIME_EXCLUSIVE], row->unseen[TIME_EXCLUSIVE]);
    put_times(data, &row->inclusive, row->untimed[TIME_INCLUSIVE], row->unseen[TIME_INCLUSIVE]);
}

void data_row(struct page_data *data, const char *key, const struct row *row)
{
    data_open(data, key, "[");
    data_row_items(data, row);
    data_close(data, "]");
}

bool data_report(struct page_data *data, struct report *report, const struct view *view)
{
    struct selection all = {.percentiles = true};
    data->json.failed |= !report_init(report, view, all, data->report->symbolizer);
    return !data->json.failed;
}

void *data_allocate(struct page_data *data, size_t count, size_t item_bytes)
{
    void *memory = calloc(count + 1, item_bytes);
    data->json.failed |= !memory;
    return memory;
}
