#include "tools/analysis/output/html/data.h"

#include <math.h>
#include <stdlib.h>

#include "tools/analysis/model/untimed_calls.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"

static void start_value(struct buffer *json, const char *key)
{
    if (json->bytes && !strchr("[{", json->data[json->bytes - 1]))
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

void data_integer(struct page_data *data, const char *key, uint64_t integer)
{
    start_value(&data->json, key);
    put_integer(&data->json, integer);
}

void data_real(struct page_data *data, const char *key, double real)
{
    start_value(&data->json, key);
    if (isfinite(real))
        put_real(&data->json, real);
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

void data_function(struct page_data *data, const char *key, uint32_t function)
{
    if (function == PROFILE_NONE) {
        start_value(&data->json, key);
        append(&data->json, "-1");
        return;
    }
    data->mentioned[function] = true;
    data_integer(data, key, function);
}

void data_margins(struct page_data *data, const struct times *times, struct untimed_bound untimed)
{
    struct margins margins = margins_within(times->margins, times);
    untimed = untimed_bound_least(untimed, data->report->untimed);
    data_integer(data, NULL, margins.below_ns);
    data_integer(data, NULL, margins.above_ns + untimed.running_ns);
    data_integer(data, NULL, untimed.ns - untimed.running_ns);
}

void data_cost(struct page_data *data, uint64_t calls, const struct times *times,
               struct untimed_bound untimed)
{
    data_integer(data, NULL, calls);
    data_integer(data, NULL, times->raw_ns);
    data_integer(data, NULL, times->net_ns);
    data_integer(data, NULL, times->waiting_ns);
    data_integer(data, NULL, times->waiting_parts.preempted);
    data_margins(data, times, untimed);
}

void *data_allocate(struct page_data *data, size_t count, size_t item_bytes)
{
    void *memory = calloc(count + 1, item_bytes);
    data->json.failed |= !memory;
    return memory;
}
