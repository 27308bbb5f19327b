/* Very deep, very wide and very long traces. */
#include <stdlib.h>
#include <sys/resource.h>

#include "test/support/reader_support.h"
#include "tools/analysis/merge/reshape.h"

Test(heavy, a_million_frames)
{
    enum { DEPTH = 1000000 };
    struct trace_builder *builder = builder_create();
    builder->ring_slots = 1 << 16;
    uint32_t function = builder_function(builder, "descend");
    for (int i = 0; i < DEPTH; i++) {
        builder_enter(builder, function);
        builder_spend(builder, 2);
    }
    for (int i = 0; i < DEPTH; i++)
        builder_exit(builder);
    struct profile *profile = end_and_load(builder);
    cr_assert_eq(profile->path_count, DEPTH);
    expect_u64(PATH_AT(profile, 0)->inclusive.raw_ns, 2 * DEPTH);
    expect_u64(PATH_AT(profile, DEPTH - 1)->depth, DEPTH - 1);
    cr_assert(profile_remove_functions(profile, (bool[]){false}));
    expect_u64(PATH_AT(profile, DEPTH - 1)->calls, 1);
    profile_destroy(profile);
}

Test(scale, a_hundred_thousand_functions)
{
    enum { FUNCTIONS = 100000 };
    struct trace_builder *builder = builder_create();
    for (uint64_t i = 1; i <= FUNCTIONS; i++)
        builder_call(builder, builder_function(builder, "one_of_many"), i);
    struct profile *profile = end_and_load(builder);
    cr_assert_eq(profile->path_count, FUNCTIONS);
    size_t wrong = 0;
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        wrong +=
            PATH_AT(profile, i)->function != i || PATH_AT(profile, i)->inclusive.raw_ns != i + 1;
    expect_u64(wrong, 0);
    profile_destroy(profile);
}

Test(scale, fifty_thousand_threads)
{
    enum { THREADS = 50000 };
    struct trace_builder *builder = builder_create();
    builder->ring_slots = 4;
    uint32_t function = builder_function(builder, "serve");
    for (uint32_t id = 1; id <= THREADS; id++) {
        builder_thread(builder, id);
        builder_call(builder, function, id);
    }
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "serve")->calls, THREADS);
    cr_assert_eq(profile->thread_count, THREADS);
    size_t wrong = 0;
    for (uint32_t i = 0; i < THREADS; i++)
        wrong += profile->threads[i].id != i + 1 || profile->threads[i].totals.raw_ns != i + 1;
    expect_u64(wrong, 0);
    profile_destroy(profile);
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* In this suite because sanitizers change how much memory a process takes. */
Test(heavy, the_largest_ids_take_no_more_memory_than_small_ones)
{
    struct trace_builder *builder = builder_create();
    builder->module_count = LIMIT_ID - 1;
    struct function_record record = {LIMIT_ID, builder_module(builder, "/lib.so", "lib"),
                                     .symbol = span_of_text("last")};
    builder->current->record.id = builder->current->stream.thread = UINT32_MAX;
    builder_call(builder, builder_function_record(builder, record), 5);
    long before_kib = peak_kib();
    struct profile *profile = end_and_load(builder);
    cr_expect_lt(peak_kib() - before_kib, 8 << 10);
    expect_u64(path_named(profile, "last")->inclusive.raw_ns, 5);
    expect_u64(profile->threads[0].id, UINT32_MAX);
    profile_destroy(profile);
}

Test(heavy, more_calls_than_32_bits_can_count)
{
    enum { EVENTS = LIMIT_CHUNK_EVENTS, CALLS = EVENTS / 2 - 1, CHUNKS = 8193 };
    struct trace_builder *builder = builder_create();
    builder_function(builder, "main");
    uint32_t leaf = builder_function(builder, "leaf");
    builder_flush(builder);

    uint16_t *symbols = calloc(EVENTS, sizeof *symbols);
    uint8_t *times = calloc(EVENTS, 1);
    if (!symbols || !times)
        abort();
    for (size_t i = 1; i < EVENTS - 1; i += 2) {
        symbols[i] = (uint16_t)(EVENT_FIRST_FUNCTION + leaf);
        times[i] = times[i + 1] = 1;
    }
    symbols[0] = EVENT_RUN;
    symbols[EVENTS - 1] = EVENT_RUN_END;
    size_t start = builder->writer.out.bytes + CHUNK_HEADER_BYTES;
    put_raw_events(builder, symbols, times, EVENTS, (struct span){"\4\1\1\0\2\2\0\0", 8},
                   2 * CALLS);
    free(symbols);
    free(times);
    struct buffer payload = {0};
    buffer_put(&payload, builder->writer.out.data + start, builder->writer.out.bytes - start);
    for (int i = 1; i < CHUNKS; i++)
        chunk_write(&builder->writer, CHUNK_EVENTS, buffer_span(&payload), 2 * CALLS, NULL);
    buffer_deinit(&payload);

    long before_kib = peak_kib();
    struct profile *profile = end_and_load(builder);
    cr_expect_lt(peak_kib() - before_kib, 32 << 10);
    uint64_t calls = (uint64_t)CALLS * CHUNKS;
    cr_assert_gt(calls, UINT32_MAX);
    expect_u64(path_named(profile, "main/leaf")->calls, calls);
    expect_u64(path_named(profile, "main/leaf")->inclusive.raw_ns, calls);
    expect_u64(profile->processes[0].events, 2 * calls);
    cr_expect(profile->complete);
    profile_destroy(profile);
}
