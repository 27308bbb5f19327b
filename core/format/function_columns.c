#include "core/format/function_columns.h"

#include "core/format/records.h"

enum { IDS, MODULES, OFFSETS, FLAGS, SHARED, SYMBOLS, UNITS, OTHERS, COLUMN_COUNT };

/* Puts how many bytes a text shares with the start of another, and returns the rest. */
static struct span put_shared(struct buffer *column, struct span text, struct span other)
{
    uint8_t shared = 0;
    while (shared < UINT8_MAX && shared < text.bytes && shared < other.bytes &&
           span_fixed(text, shared, 1) == span_fixed(other, shared, 1))
        shared++;
    buffer_put(column, &shared, 1);
    return span_from(text, shared);
}

static size_t bytes_before_nul(struct span text)
{
    size_t bytes = 0;
    while (bytes < text.bytes && span_fixed(text, bytes, 1))
        bytes++;
    return bytes;
}

static void put_text(struct buffer *column, struct span text)
{
    buffer_put(column, text.data, bytes_before_nul(text));
    buffer_put(column, "", 1);
}

static uint64_t base_of_offset(const struct function_record *record,
                               const struct function_record *before)
{
    return record->module == before->module && record->flags == before->flags &&
                   span_equal(record->unit, before->unit)
               ? before->offset
               : 0;
}

void function_columns_pack(struct span records, struct buffer *out)
{
    struct buffer columns[COLUMN_COUNT] = {0};
    struct function_record before = {0}, record;
    for (struct cursor rest = cursor_over(records); record_read(&rest, CHUNK_FUNCTIONS, &record);
         before = record) {
        buffer_put_varint(&columns[IDS], record.id - before.id);
        buffer_put_varint(&columns[MODULES], record.module);
        buffer_put_varint(&columns[OFFSETS], record.offset - base_of_offset(&record, &before));
        buffer_put_varint(&columns[FLAGS], record.flags);
        put_text(&columns[SYMBOLS], put_shared(&columns[SHARED], record.symbol, before.symbol));
        put_text(&columns[UNITS], put_shared(&columns[UNITS], record.unit, before.unit));
        buffer_put_string(&columns[OTHERS],
                          put_shared(&columns[OTHERS], record.aliases, record.symbol));
        buffer_put_string(&columns[OTHERS], record.parameters);
    }
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        buffer_put_string(out, buffer_span(&columns[i]));
        out->failed |= columns[i].failed;
        buffer_deinit(&columns[i]);
    }
}

static void take_shared(struct cursor *column, struct span other, struct buffer *text)
{
    size_t shared = cursor_fixed(column, 1);
    column->failed |= shared > other.bytes;
    text->bytes = 0;
    buffer_put(text, other.data, column->failed ? 0 : shared);
}

static struct span joined(struct buffer *text, struct span rest)
{
    buffer_put(text, rest.data, rest.bytes);
    return buffer_span(text);
}

static struct span take_text(struct cursor *column)
{
    struct span text =
        cursor_take(column, bytes_before_nul((struct span){column->at, column->left}));
    cursor_take(column, 1);
    return text;
}

bool function_columns_unpack(struct span packed, struct buffer *out)
{
    struct cursor all = cursor_over(packed), columns[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        columns[i] = cursor_over(cursor_string(&all));
    struct buffer symbols[2] = {0}, units[2] = {0}, aliases = {0};
    struct function_record before = {0}, record;
    for (size_t turn = 0; columns[IDS].left && !all.failed; turn ^= 1, before = record) {
        record.id = before.id + cursor_varint(&columns[IDS]);
        record.module = cursor_varint(&columns[MODULES]);
        record.flags = cursor_varint(&columns[FLAGS]);
        take_shared(&columns[SHARED], before.symbol, &symbols[turn]);
        record.symbol = joined(&symbols[turn], take_text(&columns[SYMBOLS]));
        take_shared(&columns[UNITS], before.unit, &units[turn]);
        record.unit = joined(&units[turn], take_text(&columns[UNITS]));
        record.offset = base_of_offset(&record, &before) + cursor_varint(&columns[OFFSETS]);
        take_shared(&columns[OTHERS], record.symbol, &aliases);
        record.aliases = joined(&aliases, cursor_string(&columns[OTHERS]));
        record.parameters = cursor_string(&columns[OTHERS]);
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            all.failed |= columns[i].failed;
        all.failed |= out->bytes > LIMIT_PAYLOAD_BYTES;
        if (!all.failed)
            record_write(out, CHUNK_FUNCTIONS, &record);
    }
    for (size_t i = 0; i < 2; i++) {
        out->failed |= symbols[i].failed || units[i].failed;
        buffer_deinit(&symbols[i]);
        buffer_deinit(&units[i]);
    }
    out->failed |= aliases.failed;
    buffer_deinit(&aliases);
    return !all.failed;
}
