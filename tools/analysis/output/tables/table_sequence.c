/* The table of --calls. It may have a billion lines, so the usual line is made without printf. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/base/path.h"
#include "tools/analysis/base/digits.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/tables/table.h"
#include "tools/analysis/report/execution.h"
#include "tools/analysis/views/single_calls/calls.h"

/* Where the columns of numbers end. */
enum { START_END = 14, DURATION_END = 24, THREAD_END = 32, NUMBERS_COLUMNS = 34 };

enum { MAX_INDENT_LEVELS = 32, NOTABLE_NS = 10000 };

/* What the lines of a function have in common. Its texts are escaped. */
struct function_texts {
    struct span name; /* empty until first needed */
    struct value_layout *values;
    uint32_t site_module, site_offset; /* of its latest call, whose text is `site` */
    struct span site;
};

struct layout {
    struct report *report;
    struct output *output;
    struct function_texts *functions;
    struct keyed_table sites; /* of struct span, by module and offset */
    char blank_line[NUMBERS_COLUMNS + 2 * MAX_INDENT_LEVELS]; /* but for the thread */
    struct buffer scratch;
    struct sequence_place place;
    bool has_untimed;
};

/* Writes backward from `end`. `unit` is 10 to the power of `decimals`. */
static inline void put_digits(char *end, uint64_t number, int decimals, uint64_t unit)
{
    if (decimals)
        *digits_write(end, unit + number % unit) = '.';
    digits_write(decimals ? end - decimals - 1 : end, number / unit);
}

/* Writes three digits and a unit, as number_duration does. */
static void put_duration(char *end, uint64_t ns)
{
    static const char *const UNITS[] = {" ns", " us", " ms", "  s"};
    int shift = 0;
    for (uint64_t exact = ns, step = 10; ns >= 1000 && shift < 9; step *= 10, shift++)
        ns = (exact + step / 2) / step;
    memcpy(end - 3, UNITS[(shift + 2) / 3], 3);
    if (shift % 3 == 1)
        put_digits(end - 3, ns, 2, 100);
    else if (shift % 3 == 2)
        put_digits(end - 3, ns, 1, 10);
    else
        digits_write(end - 3, ns % 1000000);
}

static void put_numbers(struct layout *layout, const struct sequence_line *line)
{
    struct buffer *out = &layout->output->text;
    if (out->capacity - out->bytes < sizeof layout->blank_line &&
        !buffer_reserve(out, sizeof layout->blank_line))
        return;
    char *text = memcpy(out->data + out->bytes, layout->blank_line, sizeof layout->blank_line);
    if (line->start_ns < 1000 * UINT64_C(1000000000))
        put_digits(text + START_END - 1, line->start_ns, 9, 1000000000);
    else
        put_digits(text + START_END - 1, line->start_ns / 1000000 % UINT64_C(1000000000000), 3,
                   1000);
    text[START_END - 1] = 's';
    if (line->kind == LINE_OPENING)
        memcpy(text + DURATION_END - 3, (const char[]){'.', '.', '.'}, 3);
    else if (line->untimed_calls == line->calls)
        text[DURATION_END - 1] = '-';
    else if (line->kind == LINE_CALL || line->kind == LINE_CLOSING)
        put_duration(text + DURATION_END, line->inclusive_ns);
    out->bytes += NUMBERS_COLUMNS + 2 * (line->depth % MAX_INDENT_LEVELS);
    if (line->depth >= MAX_INDENT_LEVELS)
        append_format(out, "[%" PRIu32 "] ", line->depth + 1);
}

static struct span escaped(struct layout *layout, const char *before, const char *text)
{
    struct buffer kept = {0};
    append(&kept, before);
    escape_for_terminal(&kept, text);
    const char *lasting = symbolizer_keep(layout->report->symbolizer, &kept);
    return span_of_text(lasting ? lasting : "");
}

static struct span site_text(struct layout *layout, const struct call_values *values)
{
    struct report *report = layout->report;
    struct span *text = keyed_table_put(
        &layout->sites, KEY_OF_ID((uint64_t)values->site_module << 32 | values->site_offset));
    layout->output->text.failed |= !text;
    if (text && !text->data) {
        const char *site =
            symbolizer_site(report->symbolizer, values->site_module, values->site_offset);
        *text = site ? escaped(layout, "  from ",
                               report->selection.full_names ? site : path_base_name(site))
                     : span_of_text("");
    }
    return text ? *text : span_of_text("");
}

static void put_function(struct layout *layout, const struct sequence_line *line)
{
    struct buffer *out = &layout->output->text;
    struct function_texts *texts = &layout->functions[line->function];
    if (!texts->name.data)
        texts->name =
            escaped(layout, "", display_name(&layout->report->display_names, line->function));
    buffer_put(out, texts->name.data, texts->name.bytes);
    const struct call_values *values = line->values;
    if (!values)
        return;
    if (!texts->values && (texts->values = malloc(sizeof *texts->values)))
        value_layout_init(texts->values, values->parameters);
    if (!texts->values || !value_layout_put(texts->values, out, values)) {
        layout->scratch.bytes = 0;
        call_values_put(&layout->scratch, values);
        escape_for_terminal(out, terminated(&layout->scratch));
    }
    if (line->calls > 1)
        return;
    if (!texts->site.data || texts->site_module != values->site_module ||
        texts->site_offset != values->site_offset) {
        texts->site = site_text(layout, values);
        texts->site_module = values->site_module;
        texts->site_offset = values->site_offset;
    }
    buffer_put(out, texts->site.data, texts->site.bytes);
}

static void put_remark(struct layout *layout, const char *text, const char *figure)
{
    table_emphasize(layout->output, EMPHASIS_FAINT);
    append(&layout->output->text, "  (");
    append(&layout->output->text, text);
    append(&layout->output->text, figure);
    append(&layout->output->text, ")");
    table_emphasize(layout->output, EMPHASIS_NONE);
}

static void put_remarks(struct layout *layout, const struct sequence_line *line)
{
    if (line->calls > 1) {
        append(&layout->output->text, "  x");
        append(&layout->output->text, number_count(line->calls).text);
    }
    uint64_t timed_calls = line->calls - line->untimed_calls;
    if (timed_calls && line->untimed_calls)
        put_remark(layout, number_count(line->untimed_calls).text, " untimed");
    if (timed_calls && line->longest_ns >= NOTABLE_NS &&
        line->longest_ns / 2 > line->inclusive_ns / timed_calls)
        put_remark(layout, "longest ", number_duration(line->longest_ns).text);
    if (line->waiting_ns >= NOTABLE_NS)
        put_remark(layout, "waited ", number_duration(line->waiting_ns).text);
    if (line->stall_ns >= NOTABLE_NS && line->stall_ns >= line->exclusive_ns / 10)
        put_remark(layout, "stalled by the tracer ", number_duration(line->stall_ns).text);
    if (line->is_unwound)
        put_remark(layout, "unwound", "");
    if (!line->has_start)
        put_remark(layout, "began earlier", "");
    if (!line->has_end && line->kind != LINE_OPENING)
        put_remark(layout, "goes on", "");
}

static void put_switch(struct layout *layout, struct sequence_place place)
{
    struct buffer *out = &layout->output->text;
    layout->place = place;
    memset(layout->blank_line, ' ', sizeof layout->blank_line);
    digits_write(layout->blank_line + THREAD_END,
                 layout->report->profile->threads[place.thread].os_id % 10000000);
    layout->scratch.bytes = 0;
    put_thread_label(layout->report->profile, place.thread, &layout->scratch);
    table_emphasize(layout->output, EMPHASIS_BAR);
    append_repeated(out, " ", NUMBERS_COLUMNS);
    append(out, "-- thread ");
    escape_for_terminal(out, terminated(&layout->scratch));
    if (place.stack)
        append_format(out, ", fiber %" PRIu64, place.stack);
    table_emphasize(layout->output, EMPHASIS_NONE);
    output_end_line(layout->output);
}

static void put_line(struct layout *layout, const struct sequence_line *line)
{
    struct buffer *out = &layout->output->text;
    put_numbers(layout, line);
    if (line->kind == LINE_EXCEPTION || line->kind == LINE_GAP) {
        table_emphasize(layout->output, EMPHASIS_WARNING);
        append(out, line->kind == LINE_GAP ? "-- events were dropped" : "-- exception");
        table_emphasize(layout->output, EMPHASIS_NONE);
    } else {
        if (line->kind == LINE_CLOSING)
            append(out, "-- end of ");
        put_function(layout, line);
        put_remarks(layout, line);
    }
    output_end_line(layout->output);
    layout->has_untimed |= line->untimed_calls == line->calls;
}

void table_write_sequence(struct report *report, struct output *output)
{
    struct layout layout = {
        report, output, calloc(report->profile->function_count + 1, sizeof(struct function_texts)),
        KEYED_TABLE_OF(struct span), .place.thread = PROFILE_NONE};
    output->text.failed |= !layout.functions;
    table_emphasize(output, EMPHASIS_STRONG);
    append_format(&output->text, "%*s%*s%*s  call", START_END, "start", DURATION_END - START_END,
                  "duration", THREAD_END - DURATION_END, "thread");
    table_emphasize(output, EMPHASIS_NONE);
    output_end_line(output);
    struct sequence_place place;
    for (const struct sequence_line *line;
         layout.functions && !output->error && (line = calls_next_line(report, &place));) {
        if (place.thread != layout.place.thread || place.stack != layout.place.stack)
            put_switch(&layout, place);
        put_line(&layout, line);
    }
    if (layout.place.thread == PROFILE_NONE && !report->refusal)
        table_put_note(output, "No call is selected.");
    if (report->cut_rows)
        table_put_note(output, "More calls follow; --top N or --top all shows them.");
    if (layout.has_untimed)
        table_put_note(output, "-: untimed, so it started at that time or later");
    for (size_t i = 0; layout.functions && i < report->profile->function_count; i++)
        free(layout.functions[i].values);
    free(layout.functions);
    keyed_table_deinit(&layout.sites);
    output_release(output, &layout.scratch);
}
