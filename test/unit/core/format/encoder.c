/* The streams that the encoder makes of slots, against docs/contributing/format.md. */
#include <string.h>

#include "core/format/decoder.h"
#include "core/format/slot.h"
#include "test/support/reader_support.h"

enum { RING_SLOTS = 16 };

struct encoding {
    struct encoder *encoder;
    struct encoder_stream stream;
    struct chunk_writer writer;
    struct decoder decoder;
    uint64_t ring[RING_SLOTS];
    unsigned resolved;
};

static struct encoding encoding;

static uint32_t id_is_a_tenth(void *context, uint64_t address)
{
    ++*(unsigned *)context;
    return (uint32_t)(address / 10);
}

static void set_up(void)
{
    encoding.encoder = encoder_create(id_is_a_tenth, &encoding.resolved);
    encoding.stream.thread = 7;
}

static void tear_down(void)
{
    encoder_destroy(encoding.encoder);
    encoder_stream_deinit(&encoding.stream);
    decoder_deinit(&encoding.decoder);
    buffer_deinit(&encoding.writer.out);
}

TestSuite(encoder, .init = set_up, .fini = tear_down);

static enum encoder_status add(const uint64_t *slots, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        encoding.ring[(encoding.stream.position + i) % RING_SLOTS] = slots[i];
    return encoder_add_run(encoding.encoder, &encoding.stream, encoding.ring, RING_SLOTS,
                           encoding.stream.position + count);
}

#define ADD(...)                                                                                   \
    add((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static void expect_streams(const uint16_t *symbols, const uint8_t *times, uint32_t count,
                           struct span arguments)
{
    struct buffer *out = &encoding.writer.out;
    out->bytes = 0;
    cr_assert_eq(
        encoder_finish_chunk(encoding.encoder, (struct hook_costs){1, 2, 3, 4}, &encoding.writer),
        ENCODER_OK);
    struct span payload = {out->data + CHUNK_HEADER_BYTES, out->bytes - CHUNK_HEADER_BYTES};
    struct event_block block;
    cr_assert_eq(decoder_events(&encoding.decoder, payload, &block), DECODER_OK);
    cr_assert_eq(block.count, count);
    cr_expect_arr_eq(block.symbols, symbols, count * sizeof *symbols);
    cr_expect_arr_eq(block.times, times, count);
    cr_expect(span_equal(block.arguments, arguments));
    cr_expect(block.costs.inner == 1 && block.costs.uncertainty == 4);
}

Test(encoder, a_run_opens_with_the_stack_and_time_that_the_last_one_left)
{
    cr_assert_eq(ADD(slot_timed(10, 5), slot_timed(20, 258), slot_timed(SLOT_EXIT, 512),
                     slot_untimed(SLOT_CALL, 20)),
                 ENCODER_OK);
    expect_streams((uint16_t[]){EVENT_RUN, 33, 34, EVENT_EXIT, 34, EVENT_RUN_END},
                   (uint8_t[]){0, 0, 253, TIME_IN_ARGUMENTS, TIME_UNTIMED, 0}, 6,
                   (struct span){"\3\7\5\0\xfe\1\2\4\0", 9});
    expect_u64(encoding.writer.events, 4);

    cr_assert_eq(ADD(slot_untimed(SLOT_WAIT, 9), slot_timed(700000, 522)), ENCODER_OK);
    expect_streams((uint16_t[]){EVENT_RUN, EVENT_WAIT, EVENT_ENTER_WIDE, EVENT_RUN_END},
                   (uint8_t[]){0, 9, 1, 0}, 4,
                   (struct span){"\5\7\x80\4\0\2\5\0\1\xf0\xa2\4\2\6\0", 15});
}

Test(encoder, time_never_runs_backward)
{
    cr_assert_eq(ADD(slot_timed(10, 50), slot_timed(SLOT_EXIT, 40), slot_timed(10, 53)),
                 ENCODER_OK);
    expect_streams((uint16_t[]){EVENT_RUN, 33, EVENT_EXIT, 33, EVENT_RUN_END},
                   (uint8_t[]){0, 0, 0, 3, 0}, 5, (struct span){"\3\7\x32\0\2\3\0", 7});
}

Test(encoder, an_address_is_resolved_once_until_it_is_forgotten)
{
    cr_assert_eq(ADD(slot_timed(10, 1), slot_timed(10, 2)), ENCODER_OK);
    expect_u64(encoding.resolved, 1);
    encoder_forget_addresses(encoding.encoder);
    cr_assert_eq(ADD(slot_timed(10, 3), slot_timed(SLOT_EXIT, 4)), ENCODER_OK);
    expect_u64(encoding.resolved, 2);
    expect_u64(encoding.stream.depth, 2);
}

Test(encoder, bad_slots_are_refused)
{
    cr_expect_eq(ADD(slot_timed(SLOT_EXIT, 1)), ENCODER_BAD_SLOTS);
    cr_expect_eq(ADD(UINT64_MAX), ENCODER_BAD_SLOTS);
    cr_expect_eq(encoder_add_run(encoding.encoder, &encoding.stream, encoding.ring, RING_SLOTS,
                                 encoding.stream.position + RING_SLOTS + 1),
                 ENCODER_BAD_SLOTS);
}

Test(encoder, no_events_give_no_chunk)
{
    cr_expect_eq(add(NULL, 0), ENCODER_OK);
    cr_expect_eq(encoder_finish_chunk(encoding.encoder, (struct hook_costs){0}, &encoding.writer),
                 ENCODER_OK);
    expect_u64(encoding.writer.out.bytes, 0);
}

Test(encoder, an_exit_too_many_is_refused_at_any_place_in_a_group)
{
    cr_assert_eq(ADD(slot_timed(20, 1)), ENCODER_OK);
    for (uint32_t depth = 0; depth < 8; depth++) {
        uint64_t exits[8];
        for (size_t i = 0; i < 8; i++)
            exits[i] = slot_timed(SLOT_EXIT, 2);
        encoding.stream.position = encoding.stream.depth = 0;
        for (uint32_t i = 0; i < depth; i++)
            encoder_stream_push(&encoding.stream, 4);
        cr_expect_eq(add(exits, 8), ENCODER_BAD_SLOTS);
        expect_u64(encoding.stream.depth, 0);
    }
}

/* Sequence 1 closes a frame, makes a whole call, and opens two frames. */
static bool find_fused(void *context, uint32_t id, struct fused_calls *calls)
{
    (void)context;
    *calls = (struct fused_calls){5, {SLOT_EXIT, 30, SLOT_EXIT, 20, 40}};
    return id == 1;
}

/* The first slot is encoded event by event, and the second is copied by the fast loop. */
Test(encoder, fused_calls_become_single_events_and_a_saving)
{
    encoder_accept_fused_calls(encoding.encoder, find_fused);
    cr_assert_eq(ADD(slot_timed(10, 5), slot_counted(20, 1), slot_counted(fused_address(1), 2),
                     slot_counted(fused_address(1), 2), slot_untimed(SLOT_RETIME, 2)),
                 ENCODER_OK);
    enum { U = TIME_UNTIMED, X = EVENT_EXIT };
    expect_streams((uint16_t[]){EVENT_RUN, 33, 34, X, 35, X, 34, 36, X, X, 35, X, 34, 36,
                                EVENT_SPARED, EVENT_RETIME, EVENT_RUN_END},
                   (uint8_t[]){0, 0, U, U, U, U, U, U, U, U, U, U, U, U, 0, 0, 0}, 17,
                   (struct span){"\3\7\5\0\1\xe8\1\2\1\1\2\5\0", 13});
    cr_assert_eq(encoding.stream.depth, 3);
    cr_expect_arr_eq(encoding.stream.frames, ((uint32_t[]){2, 4, 9}), 3 * sizeof(uint32_t));
}

Test(encoder, fused_calls_that_cannot_be_right_are_refused)
{
    cr_expect_eq(ADD(slot_counted(fused_address(1), 0)), ENCODER_BAD_SLOTS);
    encoder_accept_fused_calls(encoding.encoder, find_fused);
    cr_expect_eq(ADD(slot_counted(fused_address(2), 0)), ENCODER_BAD_SLOTS);
    cr_expect_eq(ADD(slot_counted(fused_address(1), 0)), ENCODER_BAD_SLOTS);
    cr_expect_eq(ADD(slot_untimed(SLOT_RETIME, 1)), ENCODER_BAD_SLOTS);
}
