/* Traces that are cut, corrupt, malformed, or from a later writer. */
#include <string.h>

#include "core/base/array.h"
#include "test/support/reader_support.h"
#include "tools/analysis/merge/load.h"

enum { MAIN = 1, WORK, ROUNDS = 3, CALLS = 4, EVENTS = 2 + 2 * ROUNDS * CALLS };
enum { ENTER_MAIN = EVENT_FIRST_FUNCTION + MAIN };

static struct trace_builder *start(void)
{
    struct trace_builder *builder = builder_create();
    builder_function(builder, "main");
    builder_function(builder, "work");
    return builder;
}

/* Each events chunk holds CALLS calls of work, of 1000 ns each. */
static struct trace_builder *small_trace(void)
{
    struct trace_builder *builder = start();
    builder_enter(builder, MAIN);
    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < CALLS; i++)
            builder_call(builder, WORK, 1000);
        if (round < ROUNDS)
            builder_flush(builder);
    }
    builder_exit(builder);
    builder_end(builder);
    return builder;
}

static struct profile_path work_path(const struct profile *profile)
{
    return profile->path_count == 2 ? *PATH_AT(profile, 1) : (struct profile_path){0};
}

/* The next chunk is always that of the threads. */
static size_t events_end(const struct trace_builder *builder, size_t round)
{
    return chunk_offset(builder, CHUNK_THREADS, round);
}

Test(damage, cut_at_every_byte)
{
    struct trace_builder *builder = small_trace();
    size_t whole_bytes = builder->writer.out.bytes;
    size_t ends[ROUNDS] = {events_end(builder, 0), events_end(builder, 1), events_end(builder, 2)};
    for (size_t bytes = 1; bytes < whole_bytes; bytes++) {
        builder->writer.out.bytes = bytes;
        struct profile *profile = load_built(builder);
        uint64_t calls = 0;
        for (size_t round = 0; round < ROUNDS; round++)
            calls += bytes >= ends[round] ? CALLS : 0;
        cr_assert(work_path(profile).calls == calls &&
                      work_path(profile).inclusive.raw_ns == calls * 1000 &&
                      profile->processes[0].totals.raw_ns == calls * 1000 && !profile->complete &&
                      !profile->lost_events_known && profile->ended == ENDED_UNKNOWN &&
                      has_warning(profile, "cut short"),
                  "cut after %zu bytes", bytes);
        profile_destroy(profile);
    }
    builder_destroy(builder);
}

static bool is_right_after_flip(const struct profile *profile, size_t offset, bool hit_events,
                                bool hit_end)
{
    uint64_t calls = ROUNDS * CALLS - (hit_events ? CALLS : 0);
    return work_path(profile).calls == calls &&
           work_path(profile).inclusive.raw_ns == calls * 1000 &&
           profile->processes[0].totals.raw_ns == calls * 1000 &&
           profile->processes[0].events + profile->lost_events == EVENTS &&
           has_warning(profile, "damaged") && profile->complete == (offset < FILE_HEADER_BYTES) &&
           profile->ended == (hit_end ? ENDED_UNKNOWN : ENDED_EXIT) &&
           has_warning(profile, "entries and exits are missing") == hit_events;
}

Test(damage, flip_every_bit)
{
    struct trace_builder *builder = small_trace();
    struct buffer *out = &builder->writer.out;
    size_t end_offset = chunk_offset(builder, CHUNK_END, 0);
    for (size_t offset = 0; offset < out->bytes; offset++) {
        bool hit_events = false;
        for (size_t round = 0; round < ROUNDS; round++)
            hit_events |= offset >= chunk_offset(builder, CHUNK_EVENTS, round) &&
                          offset < events_end(builder, round);
        unsigned wrong_bits = 0;
        for (unsigned bit = 1; bit < 256; bit *= 2) {
            out->data[offset] ^= (uint8_t)bit;
            struct profile_error error;
            struct profile *profile = profile_load(&(const char *){builder_save(builder)}, 1,
                                                   &(struct profile_options){.workers = 1}, &error);
            out->data[offset] ^= (uint8_t)bit;
            if (!profile || !is_right_after_flip(profile, offset, hit_events, offset >= end_offset))
                wrong_bits |= bit;
            profile_destroy(profile);
        }
        cr_assert_eq(wrong_bits, 0, "bits %#x of byte %zu", wrong_bits, offset);
    }
    builder_destroy(builder);
}

/* Replaces some bytes of the built trace by others, which may be its own. */
static void splice_bytes(struct trace_builder *builder, size_t start, size_t end, struct span other)
{
    struct buffer *out = &builder->writer.out;
    struct buffer changed = {0};
    buffer_put(&changed, out->data, start);
    buffer_put(&changed, other.data, other.bytes);
    buffer_put(&changed, out->data + end, out->bytes - end);
    buffer_deinit(out);
    *out = changed;
}

static struct profile *load_and_destroy(struct trace_builder *builder)
{
    struct profile *profile = load_built(builder);
    builder_destroy(builder);
    return profile;
}

Test(damage, bytes_missing_from_a_chunk_cost_only_that_chunk)
{
    struct trace_builder *builder = small_trace();
    splice_bytes(builder, events_end(builder, 1) - 30, events_end(builder, 1), (struct span){0});
    struct profile *profile = load_and_destroy(builder);
    expect_u64(work_path(profile).calls, 2 * CALLS);
    expect_u64(profile->lost_events, 2 * CALLS);
    cr_expect(profile->lost_events_known && has_warning(profile, "1 chunk is missing"));
    profile_destroy(profile);
}

Test(damage, a_repeated_chunk_counts_once)
{
    struct trace_builder *builder = small_trace();
    size_t offset = chunk_offset(builder, CHUNK_EVENTS, 1);
    struct span chunk = {builder->writer.out.data + offset, events_end(builder, 1) - offset};
    splice_bytes(builder, offset, offset, chunk);
    struct profile *profile = load_and_destroy(builder);
    expect_u64(work_path(profile).calls, ROUNDS * CALLS);
    cr_expect(profile->complete && has_warning(profile, "1 repeated"));
    profile_destroy(profile);
}

Test(damage, a_second_trace_in_the_file_is_not_mixed_in)
{
    struct trace_builder *builder = start();
    struct trace_builder *second = small_trace();
    builder_end(builder);
    buffer_put(&builder->writer.out, second->writer.out.data, second->writer.out.bytes);
    builder_destroy(second);
    struct profile *profile = load_and_destroy(builder);
    expect_u64(profile->path_count, 0);
    cr_expect(!profile->complete && has_warning(profile, "a second trace"));
    profile_destroy(profile);
}

Test(damage, lost_names_and_a_lost_clock_are_reported)
{
    struct trace_builder *builder = small_trace();
    size_t last_clock = chunk_offset(builder, CHUNK_CLOCK, 1);
    size_t first_events = chunk_offset(builder, CHUNK_EVENTS, 0);
    memset(builder->writer.out.data, 0, first_events);
    builder->writer.out.data[last_clock] = 0;
    struct profile *profile = load_and_destroy(builder);
    const struct profile_path *work =
        path_named(profile, "(unknown function 1)/(unknown function 2)");
    expect_u64(work->calls, ROUNDS * CALLS);
    expect_u64(work->inclusive.raw_ns, 0);
    cr_expect(has_warning(profile, "names of 2 functions") &&
              has_warning(profile, "clock's rate") &&
              has_warning(profile, "description of the process") && !profile->complete);
    profile_destroy(profile);
}

Test(damage, a_call_whose_exit_is_lost_is_not_extended)
{
    struct trace_builder *builder = start();
    builder_enter(builder, MAIN);
    builder_flush(builder);
    builder_exit(builder);
    builder_flush(builder);
    builder_thread(builder, 2);
    builder_enter(builder, WORK);
    builder_spend(builder, 9000);
    builder_end(builder);
    builder->writer.out.data[chunk_offset(builder, CHUNK_EVENTS, 1)] = 0;
    struct profile *profile = load_and_destroy(builder);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 0);
    expect_u64(path_named(profile, "work")->inclusive.raw_ns, 9000);
    profile_destroy(profile);
}

Test(damage, calls_after_the_first_end_need_another)
{
    struct trace_builder *builder = start();
    builder_end(builder);
    builder_call(builder, WORK, 10);
    builder_flush(builder);
    struct profile *profile = load_built(builder);
    cr_expect_eq(profile->ended, ENDED_UNKNOWN);
    profile_destroy(profile);
    profile = end_and_load(builder);
    cr_expect(profile->ended == ENDED_EXIT && profile->complete);
    expect_u64(path_named(profile, "work")->calls, 1);
    profile_destroy(profile);
}

#define BYTES(text) ((struct span){text, sizeof(text) - 1})
#define RUN_ARGUMENTS "\3\1\1\0"
#define RUN_END_ARGUMENTS "\2\0\0"

static struct profile *load_raw(const uint16_t *symbols, size_t count, struct span arguments,
                                uint64_t entries_and_exits)
{
    static const uint8_t times[] = {0, 1, 2, 4, 8, 16, 32};
    struct trace_builder *builder = start();
    builder_flush(builder);
    chunk_write(&builder->writer, 999, BYTES("a kind from the future"), 0, NULL);
    put_raw_events(builder, symbols, times, count, arguments, entries_and_exits);
    return end_and_load(builder);
}

Test(damage, unknown_kinds_and_further_arguments_are_skipped)
{
    uint16_t symbols[] = {EVENT_RUN, ENTER_MAIN, 21, EVENT_MARK, EVENT_EXIT, EVENT_RUN_END, 22};
    struct profile *profile =
        load_raw(symbols, 7, BYTES(RUN_ARGUMENTS "\3\7\7\7\1\7\3\0\0\7\1\7"), 2);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 2 + 4 + 8);
    cr_expect(profile->complete && profile->warning_count == 0);
    profile_destroy(profile);
}

Test(damage, a_gap_counts_as_lost_events)
{
    uint16_t symbols[] = {EVENT_RUN, EVENT_GAP, EVENT_RUN_END};
    struct profile *profile =
        load_raw(symbols, 3, BYTES(RUN_ARGUMENTS "\1\x2a" RUN_END_ARGUMENTS), 0);
    expect_u64(profile->lost_events, 42);
    cr_expect(!profile->complete && profile->lost_events_known && has_warning(profile, "dropped"));
    profile_destroy(profile);
}

Test(damage, malformed_events_behind_a_good_hash)
{
    const struct {
        uint16_t symbols[3];
        struct span arguments;
    } cases[] = {
        {{EVENT_RUN, EVENT_EXIT, EVENT_RUN_END}, BYTES(RUN_ARGUMENTS RUN_END_ARGUMENTS)},
        {{EVENT_RUN, EVENT_FIRST_FUNCTION, EVENT_RUN_END}, BYTES(RUN_ARGUMENTS RUN_END_ARGUMENTS)},
        {{EVENT_RUN, ENTER_MAIN, EVENT_EXIT}, BYTES(RUN_ARGUMENTS)},
        {{ENTER_MAIN, EVENT_EXIT, EVENT_RUN_END}, BYTES(RUN_END_ARGUMENTS)},
        {{EVENT_RUN, EVENT_RUN, EVENT_RUN_END},
         BYTES(RUN_ARGUMENTS RUN_ARGUMENTS RUN_END_ARGUMENTS)},
        {{EVENT_RUN, EVENT_MARK, EVENT_RUN_END}, BYTES(RUN_ARGUMENTS "\0\2\0")},
        {{EVENT_RUN, EVENT_MARK, EVENT_RUN_END}, BYTES("\3\0\1\0\0" RUN_END_ARGUMENTS)},
        {{EVENT_RUN, EVENT_MARK, EVENT_RUN_END}, BYTES("\xff\xff\xff\xff\x7f\1\1\0")},
        {{EVENT_RUN, EVENT_MARK, EVENT_RUN_END},
         BYTES(RUN_ARGUMENTS "\xff\xff\xff\xff\xff\xff\x7f")},
        {{EVENT_RUN, EVENT_SWITCH, EVENT_RUN_END}, BYTES(RUN_ARGUMENTS "\0" RUN_END_ARGUMENTS)},
        {{EVENT_RUN, EVENT_ENTER_WIDE, EVENT_RUN_END},
         BYTES(RUN_ARGUMENTS "\1\x80\x80\x80\x08" RUN_END_ARGUMENTS)},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct profile *profile = load_raw(cases[i].symbols, 3, cases[i].arguments, 0);
        cr_expect(!profile->complete && has_warning(profile, "1 malformed chunk"), "case %zu", i);
        profile_destroy(profile);
    }
}

Test(damage, random_events_behind_a_good_hash)
{
    for (uint64_t seed = 0; seed < 500; seed++) {
        uint64_t state = seed;
        uint16_t symbols[40] = {EVENT_RUN};
        uint8_t times[40] = {0};
        uint8_t arguments[100] = RUN_ARGUMENTS;
        for (size_t i = 1; i < 40; i++) {
            bool enters = random_below(&state, 2);
            symbols[i] = (uint16_t)(enters ? ENTER_MAIN + random_below(&state, 3)
                                           : random_below(&state, 12));
            times[i] = (uint8_t)(250 + random_below(&state, 6));
        }
        for (size_t i = 4; i < sizeof arguments; i++)
            arguments[i] = (uint8_t)random_below(&state, random_below(&state, 8) ? 4 : 256);
        struct trace_builder *builder = start();
        builder_flush(builder);
        put_raw_events(builder, symbols, times, 40, (struct span){arguments, sizeof arguments}, 0);
        profile_destroy(end_and_load(builder));
    }
}

Test(damage, malformed_records_behind_a_good_hash)
{
    const struct span payloads[] = {BYTES("\1\0"), BYTES("\4\x80\x80\x80\x08"), BYTES("\x7f\1"),
                                    BYTES("\6\3\1\1\0\x7fx")};
    for (size_t i = 0; i < COUNT_OF(payloads); i++) {
        struct trace_builder *builder = start();
        builder_flush(builder);
        chunk_write(&builder->writer, CHUNK_FUNCTIONS, payloads[i], 0, NULL);
        struct profile *profile = end_and_load(builder);
        cr_expect(profile->function_count == 2 && has_warning(profile, "malformed"), "case %zu", i);
        profile_destroy(profile);
    }
}
