#include "test/fuzz/plain_trace.h"

#include "core/base/cursor.h"
#include "core/format/chunk.h"
#include "core/format/decoder.h"

enum { RAW_BYTES = 0, COST = 20 * COST_UNITS_PER_TICK };

static void put_fixed(struct buffer *out, uint64_t value, size_t bytes)
{
    uint8_t stored[sizeof value];
    fixed_store(stored, value, bytes);
    buffer_put(out, stored, bytes);
}

enum { FRAME_OVERHEAD_BYTES = 12 };

/* A zstd frame of one raw block. */
static void put_frame(struct buffer *out, struct span content)
{
    buffer_put(out, "\x28\xb5\x2f\xfd\xa0", 5);
    put_fixed(out, content.bytes, 4);
    put_fixed(out, content.bytes << 3 | 1, 3);
    buffer_put(out, content.data, content.bytes);
}

static void put_events(struct chunk_writer *writer, struct span plain)
{
    struct cursor cursor = cursor_over(plain);
    uint64_t count = cursor_fixed(&cursor, 2);
    struct span streams[3] = {cursor_take(&cursor, 2 * count)};
    streams[1] = cursor_take(&cursor, count);
    streams[2] = cursor_take(&cursor, cursor.left);
    struct buffer payload = {0};
    put_fixed(&payload, count, 4);
    put_fixed(&payload, streams[2].bytes, 4);
    for (size_t i = 0; i < 3; i++)
        put_fixed(&payload, streams[i].bytes + FRAME_OVERHEAD_BYTES, 4);
    for (size_t i = 0; i < 4; i++)
        put_fixed(&payload, COST >> i, 4);
    for (size_t i = 0; i < 3; i++)
        put_frame(&payload, streams[i]);
    chunk_write(writer, CHUNK_EVENTS, buffer_span(&payload), 0, NULL);
    buffer_deinit(&payload);
}

void plain_trace_to_file(struct span plain, struct buffer *out)
{
    struct chunk_writer writer = {.out = *out};
    file_header_write(&writer.out, FORMAT_VERSION);
    for (struct cursor cursor = cursor_over(plain); cursor.left;) {
        uint16_t kind = (uint16_t)cursor_fixed(&cursor, 1);
        uint64_t bytes = cursor_fixed(&cursor, 2);
        struct span payload = cursor_take(&cursor, bytes < cursor.left ? bytes : cursor.left);
        if (kind == RAW_BYTES)
            buffer_put(&writer.out, payload.data, payload.bytes);
        else if (kind == CHUNK_EVENTS)
            put_events(&writer, payload);
        else
            chunk_write(&writer, kind, payload, 0, NULL);
    }
    *out = writer.out;
}

static void put_plain_chunk(struct buffer *out, const struct chunk_header *header,
                            struct span payload)
{
    struct decoder decoder = {0};
    struct buffer plain = {0};
    struct event_block block;
    if (header->kind != CHUNK_EVENTS && decoder_unpack(&decoder, header, &payload) == DECODER_OK)
        buffer_put(&plain, payload.data, payload.bytes);
    if (header->kind == CHUNK_EVENTS && decoder_events(&decoder, payload, &block) == DECODER_OK) {
        put_fixed(&plain, block.count, 2);
        buffer_put(&plain, block.symbols, block.count * sizeof *block.symbols);
        buffer_put(&plain, block.times, block.count);
        buffer_put(&plain, block.arguments.data, block.arguments.bytes);
    }
    if (plain.bytes <= UINT16_MAX) {
        put_fixed(out, header->kind, 1);
        put_fixed(out, plain.bytes, 2);
        buffer_put(out, plain.data, plain.bytes);
    }
    buffer_deinit(&plain);
    decoder_deinit(&decoder);
}

/* The chunks inside checkpoints come out as if they stood alone. */
void plain_trace_of_file(struct span file, struct buffer *out)
{
    for (struct cursor cursor = cursor_over(file); cursor.left >= CHUNK_HEADER_BYTES;) {
        struct chunk_header header;
        bool is_chunk = chunk_header_read(cursor.at, &header);
        cursor_take(&cursor, is_chunk ? CHUNK_HEADER_BYTES : 1);
        if (is_chunk && header.kind != CHUNK_CHECKPOINT_AREA && header.kind != CHUNK_CHECKPOINT)
            put_plain_chunk(out, &header, cursor_take(&cursor, header.stored_bytes));
    }
}
