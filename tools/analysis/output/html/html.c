/* --format html: the page, followed by its data. The data is deflated and written in Base64, so no
 * name in it can be mistaken for markup. */
#include <stdlib.h>

#include "core/base/array.h"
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

static void put_steps(struct page_data *data, struct page_parts *parts, unsigned halvings)
{
    data->json.bytes = 0;
    memset(data->functions, 0, data->report->profile->function_count * sizeof *data->functions);
    data_open(data, NULL, "{");
    put_timeline_steps(data, &parts->timeline, halvings);
}

static void put_figures(struct page_data *data, struct page_parts *parts, unsigned halvings)
{
    put_timeline_calls(data, &parts->timeline, halvings);
    put_pruned_tree(data, MAX_PATHS >> halvings);
    put_call_graph(data, MAX_EDGES >> halvings);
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

/* Takes the text that has been written. Its last byte stays for the next section, whose first value
 * needs it to tell whether a comma is due. */
static struct buffer take_section(struct page_data *data, bool is_last)
{
    struct buffer text = data->json;
    data->json = (struct buffer){.failed = text.failed};
    if (!is_last && text.bytes)
        buffer_put(&data->json, text.data + --text.bytes, 1);
    return text;
}

/* Each section is deflated while the next one is written. Returns false if the page is too large.
 */
static bool put_page(struct buffer *out, struct page_data *data, struct page_parts *parts,
                     unsigned halvings)
{
    static void (*const SECTIONS[])(struct page_data *, struct page_parts *,
                                    unsigned) = {put_steps, put_figures, put_names};
    struct buffer texts[COUNT_OF(SECTIONS)], deflated = {0};
    struct deflation deflations[COUNT_OF(SECTIONS)];
    size_t count = 0, bytes = 0;
    for (; count < COUNT_OF(SECTIONS) && !data->json.failed; count++) {
        SECTIONS[count](data, parts, halvings);
        bytes += data->json.bytes;
        if (bytes > MAX_JSON_BYTES && halvings < MAX_HALVINGS)
            break;
        texts[count] = take_section(data, count + 1 == COUNT_OF(SECTIONS));
        deflation_start(&deflations[count], buffer_span(&texts[count]),
                        jobs_for(data->report->profile));
    }
    deflation_finish(deflations, count, &deflated);
    while (count)
        buffer_deinit(&texts[--count]);

    out->bytes = 0;
    out->failed |= deflated.failed;
    append(out, (const char *)HTML_PAGE);
    append(out, DATA_START);
    put_base64(out, deflated.data, deflated.bytes);
    append(out, DATA_END);
    buffer_deinit(&deflated);
    return bytes <= MAX_JSON_BYTES && out->bytes <= MAX_FILE_BYTES;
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
