/* Buffers, cursors, chunks and records, against the bytes that docs/contributing/format.md gives.
 */
#include <string.h>

#include "core/format/decoder.h"
#include "test/support/reader_support.h"

#define BYTES(text) ((struct span){text, sizeof(text) - 1})

Test(buffer, grows_and_keeps_its_bytes)
{
    struct buffer buffer = {0};
    for (uint32_t i = 0; i < 10000; i++)
        buffer_put(&buffer, &i, sizeof i);
    struct cursor cursor = cursor_over(buffer_span(&buffer));
    size_t wrong = 0;
    for (uint32_t i = 0; i < 10000; i++)
        wrong += cursor_fixed(&cursor, sizeof i) != i;
    cr_expect(wrong == 0 && cursor.left == 0 && !cursor.failed);
    buffer_deinit(&buffer);
}

Test(buffer, a_failure_sticks)
{
    struct buffer buffer = {0};
    buffer_put(&buffer, "a", 1);
    cr_expect_null(buffer_reserve(&buffer, SIZE_MAX));
    buffer_put(&buffer, "b", 1);
    cr_expect(buffer.failed && span_equal(buffer_span(&buffer), BYTES("a")));
    buffer_deinit(&buffer);
}

Test(cursor, varints_of_every_length)
{
    struct buffer buffer = {0};
    buffer_put_varint(&buffer, 300);
    cr_expect(span_equal(buffer_span(&buffer), BYTES("\xac\2")));
    for (unsigned bits = 1; bits <= 64; bits++) {
        buffer.bytes = 0;
        buffer_put_varint(&buffer, UINT64_MAX >> (64 - bits));
        struct cursor cursor = cursor_over(buffer_span(&buffer));
        cr_expect(buffer.bytes == (bits + 6) / 7 &&
                  cursor_varint(&cursor) == UINT64_MAX >> (64 - bits));
    }
    buffer_deinit(&buffer);
}

Test(cursor, reading_past_the_end_gives_zero_and_sticks)
{
    struct cursor cut = cursor_over(BYTES("\x80"));
    struct cursor endless = cursor_over(BYTES("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\1"));
    struct cursor string = cursor_over(BYTES("\5xyz"));
    struct cursor fixed = cursor_over(BYTES("xyz"));
    cr_expect(cursor_varint(&cut) == 0 && cut.failed);
    cr_expect(cursor_varint(&endless) == 0 && endless.failed);
    cr_expect(cursor_string(&string).bytes == 0 && string.failed);
    cr_expect(cursor_fixed(&fixed, 4) == 0 && cursor_fixed(&fixed, 1) == 0 && fixed.failed);
}

Test(chunk, the_file_header)
{
    struct buffer out = {0};
    file_header_write(&out, 7);
    cr_assert(out.bytes == FILE_HEADER_BYTES && !memcmp(out.data, "\x89TRC\r\n\x1a\n\7\0\0\0", 12));
    uint32_t version = 0;
    cr_expect(file_header_read(out.data, &version) == FILE_HEADER_SOUND && version == 7);
    out.data[8]++;
    cr_expect_eq(file_header_read(out.data, &version), FILE_HEADER_DAMAGED);
    out.data[0]++;
    cr_expect_eq(file_header_read(out.data, &version), FILE_HEADER_FOREIGN);
    buffer_deinit(&out);
}

Test(chunk, headers_number_the_chunks_and_count_their_events)
{
    struct chunk_writer writer = {0};
    chunk_write(&writer, CHUNK_EVENTS, BYTES("first"), 9, NULL);
    chunk_write(&writer, CHUNK_NOTES, BYTES("xyz"), 0, NULL);
    const uint8_t *second = writer.out.data + CHUNK_HEADER_BYTES + 5;
    cr_expect(!memcmp(second, "TRCK\x08\0\0\0\3\0\0\0\3\0\0\0\x09\0\0\0\0\0\0\0", 24));
    struct chunk_header header;
    cr_assert(chunk_header_read(second, &header));
    cr_expect(header.kind == CHUNK_NOTES && header.sequence == 1 && header.events_before == 9);
    cr_expect(chunk_payload_is_sound(&header, "xyz") && !chunk_payload_is_sound(&header, "xyZ"));
    buffer_deinit(&writer.out);
}

Test(chunk, a_compressed_payload_must_have_the_size_that_it_claims)
{
    static const uint8_t zeros[4000];
    struct chunk_writer writer = {0};
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    chunk_write(&writer, CHUNK_NOTES, (struct span){zeros, sizeof zeros}, 0, zstd);
    ZSTD_freeCCtx(zstd);
    struct chunk_header header;
    cr_assert(chunk_header_read(writer.out.data, &header) && header.flags == CHUNK_COMPRESSED);

    struct decoder decoder = {0};
    struct span payload = {writer.out.data + CHUNK_HEADER_BYTES, header.stored_bytes};
    struct chunk_header inflated = {.flags = CHUNK_COMPRESSED, .plain_bytes = LIMIT_PAYLOAD_BYTES};
    cr_expect_eq(decoder_unpack(&decoder, &inflated, &payload), DECODER_MALFORMED);
    expect_u64(decoder.bytes.capacity, 0);
    cr_expect_eq(decoder_unpack(&decoder, &header, &payload), DECODER_OK);
    cr_expect(span_equal(payload, (struct span){zeros, sizeof zeros}));
    decoder_deinit(&decoder);
    buffer_deinit(&writer.out);
}

Test(decoder, claims_past_the_limits_allocate_nothing)
{
    for (size_t field = 0; field < 5; field++) {
        uint8_t payload[EVENTS_HEADER_BYTES] = {0};
        fixed_store(payload + 4 * field, field ? LIMIT_PAYLOAD_BYTES + 1 : LIMIT_CHUNK_EVENTS + 1,
                    4);
        struct decoder decoder = {0};
        struct event_block block;
        cr_expect_eq(decoder_events(&decoder, (struct span){payload, sizeof payload}, &block),
                     DECODER_MALFORMED);
        cr_expect(!decoder.symbols.data && !decoder.times.data && !decoder.bytes.data);
    }
}

Test(records, a_length_then_numbers_then_strings)
{
    struct buffer out = {0};
    record_write(&out, CHUNK_MODULES,
                 &(struct module_record){300, 7, 5, BYTES("/x"), BYTES("\0\1")});
    cr_expect(span_equal(buffer_span(&out), BYTES("\x0a\xac\2\2/x\2\0\1\7\5")));
    buffer_deinit(&out);
}

Test(records, long_ones_come_back_whole)
{
    static const char name[300] = "long";
    struct function_record written = {1,   2,  UINT64_MAX, 1, {name, sizeof name}, BYTES("a.c"),
                                      {0}, {0}};
    struct buffer out = {0};
    record_write(&out, CHUNK_FUNCTIONS, &written);
    struct cursor cursor = cursor_over(buffer_span(&out));
    struct function_record read;
    cr_assert(record_read(&cursor, CHUNK_FUNCTIONS, &read));
    cr_expect(read.module == 2 && read.offset == UINT64_MAX && read.aliases.bytes == 0 &&
              span_equal(read.symbol, written.symbol) && span_equal(read.unit, written.unit));
    cr_expect(!record_read(&cursor, CHUNK_FUNCTIONS, &read) && !cursor.failed);
    buffer_deinit(&out);
}

Test(records, older_and_newer_ones_read_but_a_cut_one_does_not)
{
    struct cursor cursor = cursor_over(BYTES("\1\7\5\1\2\3\4\5\3\1"));
    struct clock_record clock;
    cr_expect(record_read(&cursor, CHUNK_CLOCK, &clock) && clock.ticks == 7 && clock.wall_ns == 0);
    cr_expect(record_read(&cursor, CHUNK_CLOCK, &clock) && clock.wall_ns == 3);
    cr_expect(!record_read(&cursor, CHUNK_CLOCK, &clock) && cursor.failed);
}
