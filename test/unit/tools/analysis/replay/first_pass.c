/* The first pass over a damaged trace, which picks the chunks that later passes read. */
#include "core/base/array.h"
#include "test/support/call_list.h"

/* Chunks that are large enough to be passed over unread. */
static struct trace_builder *build_large_chunks(void)
{
    struct trace_builder *builder = builder_create();
    uint32_t work = builder_function(builder, "work");
    uint64_t state = 1;
    for (uint64_t chunk = 0; chunk < 6; chunk++) {
        builder->current->ticks = BUILDER_START_TICKS + chunk * 10000000;
        for (int i = 0; i < 8000; i++)
            builder_call(builder, work, 1 + random_below(&state, 1000));
        builder->current->ticks = BUILDER_START_TICKS + (chunk + 1) * 10000000;
        builder_mark(builder);
        builder_flush(builder);
    }
    builder_end(builder);
    return builder;
}

Test(reader_first_pass, only_damage_in_the_chunks_that_a_window_needs_shows)
{
    struct trace_builder *builder = build_large_chunks();
    for (size_t i = 0; i < 5; i++) {
        uint8_t *byte = builder->writer.out.data + chunk_offset(builder, CHUNK_EVENTS, i) + 1000;
        *byte ^= 1;
        struct profile *profile =
            load_for_cursor(builder_save(builder), window_of(20000001, 29999999));
        *byte ^= 1;
        expect_u64(profile->processes[0].totals.calls, i == 2 ? 0 : 7999);
        expect_u64(profile->lost_events, i == 2 ? 16000 : 0);
        cr_expect_eq(profile->complete, i != 2);
        profile_destroy(profile);
    }
    builder_destroy(builder);
}

Test(reader_first_pass, it_finds_the_same_damage_as_a_plain_reading)
{
    struct trace_builder *builder = build_large_chunks();
    struct buffer *out = &builder->writer.out;
    struct scratch scratch = scratch_create();
    uint64_t state = 5;
    for (size_t i = 0; i < 60; i++) {
        size_t at = i % 2 ? chunk_offset(builder, i % 4 == 1 ? CHUNK_SPANS : CHUNK_EVENTS, i % 6) +
                                random_below(&state, 50)
                          : 200 + random_below(&state, out->bytes - 200);
        size_t lost_bytes = i % 3 ? 1 : random_below(&state, out->bytes - at + 1);
        struct buffer damaged = {0};
        buffer_put(&damaged, out->data, at);
        buffer_put(&damaged, &(uint8_t){out->data[at] ^ 1}, i % 3 == 1);
        buffer_put(&damaged, out->data + at + lost_bytes, out->bytes - at - lost_bytes);
        const char *name = scratch_write(&scratch, "out.trc", buffer_span(&damaged));
        struct profile *plain = load_name(name);
        struct profile *indexed = load_for_cursor(name, (struct profile_selection){0});
        cr_assert(are_equal(sums_of_paths(plain), sums_of_walk(indexed)) &&
                      plain->lost_events == indexed->lost_events &&
                      plain->complete == indexed->complete && plain->ended == indexed->ended,
                  "case %zu", i);
        profile_destroy(plain);
        profile_destroy(indexed);
        buffer_deinit(&damaged);
    }
    scratch_remove(&scratch);
    builder_destroy(builder);
}

Test(reader_first_pass, spans_that_make_no_sense_are_not_believed)
{
    const struct span_record wrong[] = {{0, 1, 1}, {(uint64_t)1 << 32, 1, 1}, {1, 5, UINT64_MAX}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        struct trace_builder *builder = builder_create();
        builder->omits_spans = true;
        builder_call(builder, builder_function(builder, "work"), 100);
        builder_record(builder, CHUNK_SPANS, &wrong[i]);
        builder_end(builder);
        struct profile *profile = load_for_cursor(builder_save(builder), window_of(10, 30));
        expect_u64(path_named(profile, "work")->inclusive.raw_ns, 20);
        profile_destroy(profile);
        builder_destroy(builder);
    }
}
