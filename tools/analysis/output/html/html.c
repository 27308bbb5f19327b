/* --format html: the page, followed by its data. The data is deflated and written in Base64, so no
 * name in it can be mistaken for markup. */
#include <stdlib.h>
#include <zlib.h>

#include "tools/analysis/output/base/format.h"
#include "tools/analysis/output/html/call_graph.h"
#include "tools/analysis/output/html/difference.h"
#include "tools/analysis/output/html/functions.h"
#include "tools/analysis/output/html/overview.h"
#include "tools/analysis/output/html/page.h"
#include "tools/analysis/output/html/timeline.h"

/* The most that a page holds. All of these limits are halved until the page is small enough. */
enum {
    MAX_PATHS = 60000,
    MAX_EDGES = 40000,
    MAX_FUNCTIONS = 20000,
    MAX_COMPARED_ROWS = 20000,
    MAX_CELLS = 200000,
    MAX_SOURCE_BYTES = 3000000,
    MAX_HALVINGS = 6,
};

enum { MAX_FILE_BYTES = 5000000, MAX_JSON_BYTES = 24000000, BASE64_LINE_GROUPS = 225 };

static const char DATA_START[] = "<script type=\"application/octet-stream\" id=\"data\">\n";
static const char DATA_END[] = "\n</script>\n</body>\n</html>\n";

static void put_data(struct page_data *data, struct page_timeline *timeline, unsigned halvings)
{
    data->json.bytes = 0;
    memset(data->mentioned, 0, data->report->profile->function_count * sizeof *data->mentioned);
    data_open(data, NULL, "{");
    put_pruned_tree(data, MAX_PATHS >> halvings);
    put_call_graph(data, MAX_EDGES >> halvings);
    put_timeline(data, timeline, MAX_CELLS >> halvings, MAX_DRAWN_CALLS >> halvings);
    put_difference(data, MAX_COMPARED_ROWS >> halvings);
    put_functions(data, MAX_FUNCTIONS >> halvings, MAX_SOURCE_BYTES >> halvings);
    put_overview(data);
    data_close(data, "}");
}

/* The lines are short enough for the page to survive being sent by mail. */
static void put_base64(struct buffer *out, const uint8_t *bytes, size_t count)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < count; at += 3) {
        size_t left = count - at;
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < left ? bytes[at + i] : 0);
        char group[] = "====";
        for (size_t i = 0; i < 4 && i <= left; i++)
            group[i] = DIGITS[bits >> (18 - 6 * i) & 63];
        append(out, at && at / 3 % BASE64_LINE_GROUPS == 0 ? "\n" : "");
        append(out, group);
    }
}

static void put_page(struct buffer *out, const struct buffer *json)
{
    uLongf bytes = compressBound((uLong)json->bytes);
    uint8_t *deflated = json->failed || bytes < json->bytes ? NULL : malloc(bytes);
    out->bytes = 0;
    if (deflated && compress(deflated, &bytes, json->data, (uLong)json->bytes) == Z_OK) {
        append(out, (const char *)HTML_PAGE);
        append(out, DATA_START);
        put_base64(out, deflated, bytes);
        append(out, DATA_END);
    } else {
        out->failed = true;
    }
    free(deflated);
}

static void write_html(struct report *report, struct output *output)
{
    struct page_data data = {.report = report};
    data.mentioned = data_allocate(&data, report->profile->function_count, sizeof *data.mentioned);
    struct page_timeline timeline;
    data.json.failed |= !page_timeline_init(&timeline, report);
    for (unsigned halvings = 0; halvings <= MAX_HALVINGS && !data.json.failed; halvings++) {
        put_data(&data, &timeline, halvings);
        put_page(&output->text, &data.json);
        if (output->text.bytes <= MAX_FILE_BYTES && data.json.bytes <= MAX_JSON_BYTES)
            break;
    }
    page_timeline_deinit(&timeline);
    free(data.mentioned);
    output_release(output, &data.json);
}

const struct format FORMAT_HTML = {
    .name = "html",
    .extension = ".html",
    .other_extension = ".htm",
    .is_export = true,
    .needs_durations = true,
    .needs_cursor = true,
    .write = write_html,
};
