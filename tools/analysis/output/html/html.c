/* --format html: the page, followed by its data. The data is deflated and written in Base64, so no
 * name in it can be mistaken for markup. */
#include <stdlib.h>

#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/output/base/format.h"
#include "tools/analysis/output/html/call_graph.h"
#include "tools/analysis/output/html/deflation.h"
#include "tools/analysis/output/html/difference.h"
#include "tools/analysis/output/html/functions.h"
#include "tools/analysis/output/html/hot_lines.h"
#include "tools/analysis/output/html/overview.h"
#include "tools/analysis/output/html/page.h"
#include "tools/analysis/output/html/pruned_tree.h"
#include "tools/analysis/output/html/timeline/timeline.h"
#include "tools/analysis/output/html/usage.h"
#include "tools/analysis/views/views.h"
#include "tools/platform/system.h"

/* The most that a page holds. These limits and those of the timeline are halved until the page is
 * small enough. */
enum {
    MAX_PATHS = 60000,
    MAX_EDGES = 40000,
    MAX_FUNCTIONS = 20000,
    MAX_USAGE_ROWS = 20000,
    MAX_LINES = 20000,
    MAX_COMPARED_ROWS = 20000,
    MAX_SOURCE_BYTES = 3000000,
    MAX_HALVINGS = 6,
};

enum { MAX_FILE_BYTES = 5000000, MAX_JSON_BYTES = 24000000, BASE64_LINE_GROUPS = 225 };

static const char DATA_START[] = "<script type=\"application/octet-stream\" id=\"data\">\n";
static const char DATA_END[] = "\n</script>\n</body>\n</html>\n";

/* What is collected once, however often the data has to be written. */
struct page_parts {
    struct page_timeline timeline;
    struct report functions;
    struct page_difference difference;
    struct page_usage usage;
    struct source_texts texts;
};

static void put_figures(struct page_data *data, struct page_parts *parts, unsigned halvings)
{
    data->json.bytes = 0;
    memset(data->functions, 0, data->report->profile->function_count * sizeof *data->functions);
    data_open(data, NULL, "{");
    put_pruned_tree(data, MAX_PATHS >> halvings);
    put_call_graph(data, MAX_EDGES >> halvings);
    put_timeline(data, &parts->timeline, halvings);
    put_difference(data, &parts->difference, MAX_COMPARED_ROWS >> halvings);
    put_usage(data, &parts->usage, MAX_USAGE_ROWS >> halvings);
    put_hot_lines(data, MAX_LINES >> halvings);
}

/* These come last, because they are the functions that the figures mention. */
static void put_names(struct page_data *data, struct page_parts *parts, unsigned halvings)
{
    put_functions(
        data, &(struct function_parts){&parts->functions, &parts->timeline.calls, &parts->texts},
        MAX_FUNCTIONS >> halvings, MAX_SOURCE_BYTES >> halvings);
    put_overview(data);
    data_close(data, "}");
}

/* The lines are short enough for the page to survive being sent by mail. */
static void put_base64(struct buffer *out, const uint8_t *bytes, size_t count)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t groups = (count + 2) / 3;
    uint8_t *text = buffer_reserve(out, groups * 4 + groups / BASE64_LINE_GROUPS);
    for (size_t at = 0; text && at < count; at += 3) {
        size_t left = count - at;
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < left ? bytes[at + i] : 0);
        if (at && at / 3 % BASE64_LINE_GROUPS == 0)
            *text++ = '\n';
        for (size_t i = 0; i < 4; i++)
            *text++ = i <= left ? (uint8_t)DIGITS[bits >> (18 - 6 * i) & 63] : '=';
        out->bytes = (size_t)(text - out->data);
    }
}

static unsigned jobs_for(const struct profile *profile)
{
    unsigned jobs = profile->load_state ? profile->load_state->workers : 0;
    return jobs ? jobs : system_processor_count();
}

/* The figures are deflated while the names and sources are looked up. Returns false if the page is
 * too large. */
static bool put_page(struct buffer *out, struct page_data *data, struct page_parts *parts,
                     unsigned halvings)
{
    put_figures(data, parts, halvings);
    if (data->json.failed || (data->json.bytes > MAX_JSON_BYTES && halvings < MAX_HALVINGS))
        return false;
    struct buffer figures = data->json, deflated = {0};
    data->json = (struct buffer){0};
    /* The next value needs the last byte, to tell whether a comma is due. */
    buffer_put(&data->json, figures.data + --figures.bytes, 1);
    struct deflation halves[2];
    unsigned jobs = jobs_for(data->report->profile);
    deflation_start(&halves[0], buffer_span(&figures), jobs);
    put_names(data, parts, halvings);
    deflation_start(&halves[1], buffer_span(&data->json), jobs);
    deflation_finish(halves, 2, &deflated);

    out->bytes = 0;
    out->failed |= deflated.failed;
    append(out, (const char *)HTML_PAGE);
    append(out, DATA_START);
    put_base64(out, deflated.data, deflated.bytes);
    append(out, DATA_END);
    bool fits = figures.bytes + data->json.bytes <= MAX_JSON_BYTES && out->bytes <= MAX_FILE_BYTES;
    buffer_deinit(&figures);
    buffer_deinit(&deflated);
    return fits;
}

static void write_html(struct report *report, struct output *output)
{
    struct page_data data = {.report = report};
    data.functions = data_allocate(&data, report->profile->function_count, sizeof *data.functions);
    struct page_parts parts;
    data.json.failed |= !page_timeline_init(&parts.timeline, report);
    data.json.failed |= !page_difference_init(&parts.difference, report);
    data_report(&data, &parts.functions, &VIEW_BY_FUNCTION);
    page_usage_init(&parts.usage, &data);
    source_texts_init(&parts.texts, report->symbolizer);
    for (unsigned halvings = 0; halvings <= MAX_HALVINGS && !data.json.failed; halvings++)
        if (put_page(&output->text, &data, &parts, halvings))
            break;
    data.json.failed |= report->symbolizer->failed;
    source_texts_deinit(&parts.texts);
    page_usage_deinit(&parts.usage);
    report_deinit(&parts.functions);
    report_deinit(&parts.difference.functions);
    page_timeline_deinit(&parts.timeline);
    free(data.functions);
    output_release(output, &data.json);
}

const struct format FORMAT_HTML = {
    .name = "html",
    .extension = ".html",
    .other_extension = ".htm",
    .is_export = true,
    .needs_durations = true,
    .needs_cursor = true,
    .needs_usage = true,
    .needs_timeline = true,
    .write = write_html,
};
