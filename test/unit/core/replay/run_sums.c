/* Random runs are replayed in order, and also added up one by one. Both must give the same paths,
 * durations and values. */
#include "core/replay/run_sums.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#include "core/format/slot.h"

enum { FIRST_ADDRESS = 0x1000, SPACING = 16, FUNCTIONS = 4, DEEPEST = 6, MOST_SLOTS = 6000 };

struct program {
    unsigned short random[3];
    uint64_t ticks, slots[MOST_SLOTS + 4];
    uint32_t count, depth;
    bool is_untimed[DEEPEST];
};

struct result {
    struct path_tree tree;
    struct call_timer timer;
    struct value_reader reader;
    struct replay_totals totals;
    uint64_t value_count, value_hash;
};

static uint32_t id_of(void *context, uint64_t address)
{
    (void)context;
    return (uint32_t)(address - FIRST_ADDRESS) / SPACING + 1;
}

static uint64_t below(struct program *program, uint64_t limit)
{
    return (uint64_t)nrand48(program->random) % limit;
}

static void put(struct program *program, uint64_t slot)
{
    program->slots[program->count++] = slot;
}

static void put_call(struct program *program, uint64_t address, bool is_untimed)
{
    uint64_t epoch = program->ticks >> EPOCH_SHIFT;
    program->ticks += is_untimed ? 0 : below(program, below(program, 50) ? 4 : 100000);
    if (program->ticks >> EPOCH_SHIFT != epoch)
        put(program, slot_untimed(SLOT_EPOCH, program->ticks >> EPOCH_SHIFT));
    put(program,
        is_untimed ? slot_untimed(SLOT_CALL, address) : slot_timed(address, program->ticks));
}

static void step(struct program *program)
{
    uint64_t choice = below(program, 400), ticks = 1 + below(program, 5000);
    if (choice < 2) {
        program->ticks += ticks;
        put(program, slot_untimed(choice ? SLOT_WAIT : SLOT_STALL, ticks));
        put(program, slot_untimed(SLOT_EPOCH, program->ticks >> EPOCH_SHIFT));
    } else if (choice == 2) {
        put(program, slot_untimed(SLOT_LABELS, below(program, 3)));
    } else if (choice == 3) {
        put(program, slot_untimed(SLOT_WORD, ticks));
        put(program, slot_of_values(VALUES_FREE, 0, 1));
    } else if (program->depth == DEEPEST || (program->depth && choice % 2)) {
        put_call(program, SLOT_EXIT, program->is_untimed[--program->depth]);
    } else {
        uint64_t function = below(program, FUNCTIONS);
        put_call(program, FIRST_ADDRESS + function * SPACING,
                 program->is_untimed[program->depth++] = function == 0);
    }
}

static bool note_values(struct call_timer *timer, const struct timed_span *span)
{
    struct result *result = timer->context;
    result->value_count++;
    result->value_hash = result->value_hash * 31 + span->values.words[0] * span->node + span->depth;
    return true;
}

static bool add_totals(void *totals, const struct replay_run *run)
{
    replay_totals_add(totals, &run->totals);
    return true;
}

static void begin(struct result *result)
{
    result->reader.kinds = 1 << VALUES_FREE;
    result->timer = (struct call_timer){.ns_per_tick = (uint64_t)1 << 31,
                                        .min_ticks = UINT64_MAX,
                                        .on_span = note_values,
                                        .context = result,
                                        .values = &result->reader};
    cr_assert(path_tree_init(&result->tree));
}

static void describe_node(const struct result *result, uint32_t index, struct buffer *out)
{
    const struct path_node *node = &result->tree.nodes[index];
    const uint64_t figures[] = {node->parent, node->frame, node->calls, node->ticks};
    out->bytes = 0;
    buffer_put(out, figures, sizeof figures);
    buffer_put(out, &result->tree.details[index], sizeof(struct path_details));
    if (index < result->timer.histogram_count)
        histogram_write(&result->timer.histograms[index], out);
}

static void expect_same(struct result *got, struct result *wanted)
{
    cr_assert(call_timer_flush(&got->timer) && call_timer_flush(&wanted->timer));
    cr_assert_eq(got->tree.count, wanted->tree.count);
    cr_expect_arr_eq(&got->totals, &wanted->totals, sizeof got->totals);
    cr_expect(wanted->value_count > 0 && got->value_hash == wanted->value_hash);
    struct buffer ours = {0}, theirs = {0};
    for (uint32_t i = 0; i < got->tree.count; i++) {
        describe_node(got, i, &ours);
        describe_node(wanted, i, &theirs);
        if (!span_equal(buffer_span(&ours), buffer_span(&theirs)))
            cr_assert_fail("node %u differs", i);
    }
    buffer_deinit(&ours);
    buffer_deinit(&theirs);
}

/* As in a summary, the same tree also gets some runs by a plain replay. */
Test(run_sums, equal_a_replay)
{
    static struct program program = {.ticks = 1 << EPOCH_SHIFT};
    static struct result direct, summed;
    static struct run_sums sums;
    begin(&direct);
    begin(&summed);
    struct encoder *encoder = encoder_create(id_of, NULL);
    struct encoder_stream stream = {.thread = 1, .epoch = 1};
    for (int i = 0; i < 100; i++) {
        program.count = 0;
        for (uint64_t count = 1 + below(&program, MOST_SLOTS); program.count < count;)
            step(&program);
        encoder_clear(encoder);
        cr_assert_eq(
            encoder_add_slots(encoder, &stream, program.slots, program.count, &(uint32_t){0}),
            ENCODER_OK);
        struct event_block run = encoder_last_run(encoder, (struct hook_costs){0});
        for (int pass = 0; pass < (i % 5 ? 1 : 2); pass++) {
            struct result *result = pass ? &summed : &direct;
            struct replay_setup setup = {&result->tree, add_totals, &result->totals,
                                         .timer = &result->timer};
            cr_assert_eq(replay_block(&setup, &run), DECODER_OK);
        }
        if (i % 5) {
            cr_assert(run_sums_make(&sums, &run, summed.reader.kinds));
            cr_assert(run_sums_add(&sums, &summed.tree, &summed.timer));
            replay_totals_add(&summed.totals, &sums.totals);
        }
    }
    expect_same(&summed, &direct);
    run_sums_deinit(&sums);
    encoder_stream_deinit(&stream);
    encoder_destroy(encoder);
}
