/* Random slots go through the real encoder, and through a naive one written from
 * docs/contributing/format.md. The streams must be the same bytes, both in runs too short for a
 * group of slots, which take no vector path, and in long ones, which mix it with the scalar one. */
#include "core/base/array.h"
#include "core/format/decoder.h"
#include "core/format/slot.h"
#include "test/support/reader_support.h"

enum { RING_SLOTS = 1024, DEEPEST = 70, THREAD = 9, CHUNKS = 4, CHUNK_SLOTS = 3000 };
enum { COMMON_IDS = 4, SYMBOL_MAX = 65535 };

/* It keeps the ids at powers of two off the exit's cache entry. */
enum { FIRST_ADDRESS_STEPS = 100 };

/* After the common ones: two with the cache entries of the exit and of id 1, and those on either
 * side of the largest that the cache holds, that a symbol holds, and that 16 bits hold. */
static const uint32_t IDS[] = {1,
                               2,
                               3,
                               4,
                               RECENT_ADDRESSES - FIRST_ADDRESS_STEPS,
                               RECENT_ADDRESSES + 1,
                               32767,
                               32768,
                               65503,
                               65504,
                               65535,
                               65536,
                               LIMIT_ID};

struct model {
    uint64_t random;
    uint32_t largest_id;
    uint32_t rarity;          /* one choice in so many is an unusual one */
    uint32_t untimed_eighths; /* of the entries below a timed frame */
    uint64_t ring[RING_SLOTS];
    uint32_t cursor;
    uint64_t clock_ticks; /* may go back */
    uint64_t ticks, epoch, stack_id, fence_ticks;
    uint32_t frames[DEEPEST], depth;
    struct buffer symbols, times, arguments;
    uint64_t calls_and_exits;
};

static uint64_t address_of(uint32_t id)
{
    return id ? 16 * ((uint64_t)id + FIRST_ADDRESS_STEPS) : SLOT_EXIT;
}

static uint32_t function_at(void *context, uint64_t address)
{
    (void)context;
    return (uint32_t)(address / 16 - FIRST_ADDRESS_STEPS);
}

static uint32_t pick(struct model *model, uint32_t limit)
{
    return (uint32_t)random_below(&model->random, limit);
}

static bool is_unusual(struct model *model)
{
    return pick(model, model->rarity) == 0;
}

static void put_slot(struct model *model, uint64_t slot)
{
    model->ring[model->cursor++ % RING_SLOTS] = slot;
}

static void expect_event(struct model *model, uint32_t symbol, bool untimed, uint64_t ticks)
{
    uint8_t time = ticks <= 253 ? (uint8_t)ticks : TIME_IN_ARGUMENTS;
    buffer_put(&model->symbols, &(uint16_t){(uint16_t)symbol}, sizeof(uint16_t));
    buffer_put(&model->times, &(uint8_t){untimed ? TIME_UNTIMED : time}, 1);
    if (time == TIME_IN_ARGUMENTS)
        buffer_put_varint(&model->arguments, ticks);
}

static void expect_argument(struct model *model, uint64_t value)
{
    buffer_put_varint(&model->arguments, value);
}

static void expect_event_with(struct model *model, uint32_t symbol, uint64_t value)
{
    expect_event(model, symbol, false, 0);
    expect_argument(model, 1);
    expect_argument(model, value);
}

static void move_clock(struct model *model)
{
    static const int64_t steps[] = {0, 253, 254, 255, 256, 32767, 32768, 1 << 30, -1, -300, -40000};
    bool is_odd = is_unusual(model);
    int64_t step = is_odd ? steps[pick(model, COUNT_OF(steps))] : pick(model, 40);
    model->clock_ticks += (uint64_t)step;
}

/* Returns the ticks that the stream moves by. */
static uint64_t put_stamp(struct model *model, uint64_t value)
{
    if (model->clock_ticks >> EPOCH_SHIFT != model->epoch) {
        model->epoch = model->clock_ticks >> EPOCH_SHIFT;
        put_slot(model, slot_untimed(SLOT_EPOCH, model->epoch));
    }
    put_slot(model, slot_timed(value, model->clock_ticks));
    uint64_t elapsed = model->clock_ticks > model->ticks ? model->clock_ticks - model->ticks : 0;
    model->ticks += elapsed;
    return elapsed;
}

static uint32_t pick_id(struct model *model)
{
    uint32_t id = IDS[pick(model, is_unusual(model) ? COUNT_OF(IDS) : COMMON_IDS)];
    return id < model->largest_id ? id : model->largest_id;
}

/* Id 0 is an exit. */
static void expect_call(struct model *model, uint32_t id, bool untimed, uint64_t ticks)
{
    uint32_t symbol = id ? id + EVENT_FIRST_FUNCTION : EVENT_EXIT;
    expect_event(model, symbol <= SYMBOL_MAX ? symbol : EVENT_ENTER_WIDE, untimed, ticks);
    if (symbol > SYMBOL_MAX) {
        expect_argument(model, 1);
        expect_argument(model, id);
    }
    model->calls_and_exits++;
}

static void put_call(struct model *model, uint32_t id, bool untimed)
{
    if (untimed)
        put_slot(model, slot_untimed(SLOT_CALL, address_of(id)));
    expect_call(model, id, untimed, untimed ? 0 : put_stamp(model, address_of(id)));
}

static bool is_top_untimed(const struct model *model)
{
    return model->depth && model->frames[model->depth - 1] % 2;
}

/* One slot for any number of untimed exits, and mostly an entry after them. */
static void put_counted(struct model *model)
{
    uint32_t exits = pick(model, is_unusual(model) ? DEEPEST : 3);
    for (; exits && is_top_untimed(model); exits--, model->depth--)
        expect_call(model, 0, true, 0);
    if (model->depth == DEEPEST || pick(model, 8) == 0) {
        put_slot(model, slot_untimed(SLOT_DEPTH, model->depth));
        return;
    }
    uint32_t id = pick_id(model);
    put_slot(model, slot_counted(address_of(id), model->depth));
    model->frames[model->depth++] = 2 * id + 1;
    expect_call(model, id, true, 0);
}

static void put_entry_or_exit(struct model *model)
{
    bool untimed = pick(model, 8) < (is_top_untimed(model) ? 7 : model->untimed_eighths);
    if (untimed && !is_unusual(model)) {
        put_counted(model);
    } else if (model->depth == DEEPEST || (model->depth && pick(model, 2))) {
        put_call(model, 0, is_top_untimed(model));
        model->depth--;
    } else {
        uint32_t id = pick_id(model);
        model->frames[model->depth++] = 2 * id + untimed;
        put_call(model, id, untimed);
    }
}

/* Its ticks may be more than the clock has moved, which leaves the stream ahead of the stamps. */
static void put_gap(struct model *model, enum slot_kind kind, enum event_symbol symbol)
{
    uint64_t ticks = pick(model, pick(model, 2) ? 600 : 70000);
    put_slot(model, slot_untimed(kind, ticks));
    expect_event(model, symbol, false, ticks);
    expect_argument(model, 0);
    model->ticks += ticks;
    model->clock_ticks += ticks - (pick(model, 2) ? ticks / 8 : 0);
}

static void put_resume(struct model *model)
{
    uint32_t id = pick_id(model), untimed = pick(model, 2);
    put_slot(model, slot_untimed(untimed ? SLOT_RESUME_UNTIMED : SLOT_RESUME, address_of(id)));
    model->frames[model->depth++] = 2 * id + untimed;
    expect_event_with(model, EVENT_RESUME, 2 * id + untimed);
}

static void put_mark(struct model *model)
{
    expect_event(model, EVENT_MARK, false, put_stamp(model, SLOT_MARK));
    expect_argument(model, 0);
}

/* Their values make these slots look like an exit and like an entry, but for their kind. */
static void put_other(struct model *model)
{
    uint32_t choice = pick(model, 7);
    uint64_t value = address_of(pick(model, 2));
    if (choice == 0) {
        put_gap(model, SLOT_STALL, EVENT_STALL);
    } else if (choice == 1) {
        put_gap(model, SLOT_WAIT, EVENT_WAIT);
    } else if (choice == 2) {
        put_slot(model, slot_untimed(SLOT_FENCE, value));
        expect_event_with(model, EVENT_FENCE, model->fence_ticks = value);
    } else if (choice == 3) {
        put_slot(model, slot_untimed(SLOT_SWITCH, value));
        expect_event_with(model, EVENT_SWITCH, model->stack_id = value);
        model->depth = 0;
    } else if (choice == 4) {
        model->epoch = model->clock_ticks >> EPOCH_SHIFT;
        put_slot(model, slot_untimed(SLOT_EPOCH, model->epoch));
    } else if (choice == 5 && model->depth < DEEPEST) {
        put_resume(model);
    } else {
        put_mark(model);
    }
}

/* It may have one slot more than asked for, since a stamp can need an epoch. */
static void put_run(struct model *model, uint32_t slots)
{
    expect_event(model, EVENT_RUN, false, 0);
    expect_argument(model, 3 + (uint64_t)model->depth);
    expect_argument(model, THREAD);
    expect_argument(model, model->ticks);
    expect_argument(model, model->stack_id);
    for (uint32_t i = 0; i < model->depth; i++)
        expect_argument(model, model->frames[i]);
    if (model->fence_ticks)
        expect_event_with(model, EVENT_FENCE, model->fence_ticks);
    for (uint32_t start = model->cursor; model->cursor - start < slots;) {
        move_clock(model);
        (is_unusual(model) ? put_other : put_entry_or_exit)(model);
    }
    expect_event(model, EVENT_RUN_END, false, 0);
    expect_argument(model, 2);
    expect_argument(model, model->cursor);
    expect_argument(model, model->epoch);
}

static bool has_expected_chunk(struct model *model, struct encoder *encoder)
{
    struct chunk_writer writer = {0};
    struct decoder decoder = {0};
    struct event_block block;
    cr_assert_eq(encoder_finish_chunk(encoder, (struct hook_costs){0}, &writer), ENCODER_OK);
    struct span payload = {writer.out.data + CHUNK_HEADER_BYTES,
                           writer.out.bytes - CHUNK_HEADER_BYTES};
    cr_assert_eq(decoder_events(&decoder, payload, &block), DECODER_OK);
    struct span symbols = {block.symbols, block.count * sizeof *block.symbols};
    bool is_same =
        span_equal(symbols, buffer_span(&model->symbols)) &&
        span_equal((struct span){block.times, block.count}, buffer_span(&model->times)) &&
        span_equal(block.arguments, buffer_span(&model->arguments)) &&
        writer.events == model->calls_and_exits;
    decoder_deinit(&decoder);
    buffer_deinit(&writer.out);
    buffer_deinit(&model->symbols);
    buffer_deinit(&model->times);
    buffer_deinit(&model->arguments);
    model->calls_and_exits = 0;
    return is_same;
}

static void compare(uint64_t seed, uint32_t longest_run_slots)
{
    static const uint32_t rarities[] = {3, 12, 50, 1000};
    uint64_t start_ticks = (uint64_t)1 << 40;
    /* The encoder fills hundreds of megabytes for the very largest id, so one seed a test has it.
     */
    struct model model = {.random = seed,
                          .largest_id = seed % 100 == 20 ? LIMIT_ID : 70000,
                          .rarity = rarities[seed % 4],
                          .untimed_eighths = (uint32_t)(seed % 3),
                          .cursor = UINT32_MAX - CHUNK_SLOTS,
                          .clock_ticks = start_ticks,
                          .ticks = start_ticks};
    struct encoder_stream stream = {THREAD, model.cursor, .ticks = start_ticks};
    struct encoder *encoder = encoder_create(function_at, NULL);
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        enum encoder_status status = ENCODER_OK;
        for (uint32_t start = model.cursor; !status && model.cursor - start < CHUNK_SLOTS;) {
            put_run(&model, 1 + pick(&model, longest_run_slots - 1));
            status = encoder_add_run(encoder, &stream, model.ring, RING_SLOTS, model.cursor);
        }
        cr_assert(has_expected_chunk(&model, encoder) && status == ENCODER_OK,
                  "seed %" PRIu64 ", chunk %d", seed, chunk);
        if (chunk % 2)
            encoder_forget_addresses(encoder);
    }
    encoder_destroy(encoder);
    encoder_stream_deinit(&stream);
}

Test(encoder_model, runs_too_short_for_a_group)
{
    for (uint64_t seed = 1; seed <= 20; seed++)
        compare(seed, 7);
}

Test(encoder_model, runs_of_a_few_groups)
{
    for (uint64_t seed = 101; seed <= 140; seed++)
        compare(seed, 40);
}

Test(encoder_model, runs_as_long_as_the_ring)
{
    for (uint64_t seed = 201; seed <= 280; seed++)
        compare(seed, RING_SLOTS);
}

/* One slot can give thousands of events, and such a slot may be the one that fills a chunk. */
Test(encoder_model, counted_slots_carry_on_from_a_full_chunk)
{
    enum { SLOTS = 1 << 18 };
    static uint64_t ring[SLOTS];
    static const uint32_t periods[] = {1, 8, 9, 1000, UNTIMED_DEPTH_LIMIT};
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        for (uint32_t n = 0; n < SLOTS; n++)
            ring[n] = slot_counted(address_of(1), n % periods[i]);
        struct encoder *encoder = encoder_create(function_at, NULL);
        struct encoder_stream stream = {THREAD, .ticks = 1};
        struct chunk_writer writer = {0};
        while (stream.position != SLOTS) {
            cr_assert_eq(encoder_add_run(encoder, &stream, ring, SLOTS, SLOTS), ENCODER_OK);
            cr_assert_eq(encoder_finish_chunk(encoder, (struct hook_costs){0}, &writer),
                         ENCODER_OK);
        }
        expect_u64(stream.depth, (SLOTS - 1) % periods[i] + 1);
        expect_u64(writer.events, 2 * SLOTS - stream.depth);
        buffer_deinit(&writer.out);
        encoder_stream_deinit(&stream);
        encoder_destroy(encoder);
    }
}
