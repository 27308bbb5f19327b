#include "tools/analysis/output/base/format.h"

#include <errno.h>

#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"

enum { BATCH_BYTES = 64 << 10 };

static void flush(struct output *output)
{
    struct buffer *text = &output->text;
    if (!output->error && text->failed)
        output->error = ENOMEM;
    if (!output->error && text->bytes &&
        fwrite(text->data, 1, text->bytes, output->file) != text->bytes)
        output->error = errno;
    text->bytes = 0;
}

void output_flush_if_full(struct output *output)
{
    if (output->file && output->text.bytes >= BATCH_BYTES)
        flush(output);
}

void output_end_line(struct output *output)
{
    append(&output->text, "\n");
    output_flush_if_full(output);
}

void output_release(struct output *output, struct buffer *scratch)
{
    output->text.failed |= scratch->failed;
    buffer_deinit(scratch);
}

void put_plain_value(struct buffer *out, struct value value)
{
    if (value.type == VALUE_INTEGER)
        put_integer(out, value.integer);
    else if (value.type == VALUE_REAL)
        put_real(out, value.real);
    else if (value.type == VALUE_NUMERAL)
        append(out, value.text);
    else if (value.type == VALUE_BOOLEAN)
        append(out, value.integer ? "true" : "false");
}

static void put_json_scalar(struct buffer *out, struct value value)
{
    if (value.type == VALUE_TEXT)
        escape_for_json(out, value.text);
    else if (value.type == VALUE_NULL)
        append(out, "null");
    else
        put_plain_value(out, value);
}

void put_json_value(struct buffer *out, struct report *report, const struct row *row,
                    const struct field *field, struct value value)
{
    bool is_object = value.type == VALUE_OBJECT;
    if (!is_object && value.type != VALUE_LIST) {
        put_json_scalar(out, value);
        return;
    }
    append(out, is_object ? "{" : "[");
    for (size_t i = 0; i < value.integer; i++) {
        if (i)
            append(out, is_object && i % 2 ? ": " : ", ");
        put_json_scalar(out, field->get_item(report, row, i));
    }
    append(out, is_object ? "}" : "]");
}

int format_write(const struct format *format, struct report *report, FILE *file, struct style style)
{
    struct output output = {.file = file, .style = style};
    format->write(report, &output);
    if (report->refusal && !output.error)
        output.error = EIO;
    output.text.failed |= report->symbolizer->failed || regular_file_lacked_memory();
    flush(&output);
    buffer_deinit(&output.text);
    if (fflush(file) != 0 && !output.error)
        output.error = errno;
    return output.error;
}
