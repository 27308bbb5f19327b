/* Totals, checkpoints and journals, as the runtime writes them. */
#include <string.h>
#include <unistd.h>

#include "core/base/array.h"
#include "test/support/journal_builder.h"

static struct times times_of(uint64_t ns)
{
    return (struct times){.raw_ns = ns, .net_ns = ns};
}

static void put_path(struct trace_builder *builder, struct path_totals_record record)
{
    struct histogram durations = {0};
    struct buffer encoded = {0};
    if (record.calls && !record.histogram.data) {
        histogram_add_many(&durations, record.exclusive.raw_ns / record.calls, record.calls);
        histogram_write(&durations, &encoded);
        record.histogram = buffer_span(&encoded);
    }
    builder_record(builder, CHUNK_PATH_TOTALS, &record);
    histogram_deinit(&durations);
    buffer_deinit(&encoded);
}

/* Thread 1 has been in main, and called work so many times for 100 ns. */
static void put_totals(struct trace_builder *builder, uint64_t calls)
{
    builder_record(builder, CHUNK_PROCESS_TOTALS,
                   &(struct process_totals_record){.events = 1 + 2 * calls});
    builder_record(builder, CHUNK_THREAD_TOTALS,
                   &(struct thread_totals_record){1, 1, 1 + calls, 0, times_of(100 * calls)});
    put_path(builder,
             (struct path_totals_record){.function = MAIN, .calls = 1, .histogram = {"", 0}});
    put_path(builder,
             (struct path_totals_record){1, WORK, 0, calls, .exclusive = times_of(100 * calls)});
}

static void put_area(struct trace_builder *builder)
{
    builder_flush(builder);
    chunk_write(&builder->writer, CHUNK_CHECKPOINT_AREA, span_of_text(""), 0, NULL);
}

static void put_checkpoint(struct trace_builder *builder, uint64_t generation, uint64_t calls,
                           uint64_t journal_position, bool is_last)
{
    drop_events(builder);
    size_t start = written(builder);
    put_totals(builder, calls);
    builder_empty_run(builder, 1);
    if (is_last)
        builder_end(builder);
    struct buffer chunks = builder_cut(builder, start);
    builder_checkpoint(builder, generation, journal_position, buffer_span(&chunks));
    buffer_deinit(&chunks);
}

static void expect_work(const struct profile *profile, uint64_t calls)
{
    expect_u64(path_named(profile, "main")->calls, 1);
    expect_u64(path_named(profile, "main/work")->calls, calls);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 100 * calls);
    expect_u64(profile->threads[0].totals.calls, calls + 1);
    expect_u64(profile->threads[0].totals.raw_ns, 100 * calls);
    expect_u64(profile->processes[0].events, 1 + 2 * calls + 2 * (profile->thread_count - 1));
}

/* 3 calls are in the first checkpoint and 5 in the second, 2 more in the journal, which wraps
 * around, and 1 in the slots. Returns where the second checkpoint starts. */
static size_t kill_summary(struct crash *crash)
{
    struct trace_builder *builder = crash_start(crash);
    builder->process.clock = CLOCK_KIND_OS;
    builder->ticks_per_us = 1;
    put_area(builder);
    builder_enter(builder, MAIN);
    call_work(builder, 3);
    put_checkpoint(builder, 1, 3, 0, false);
    call_work(builder, 2);
    size_t second = written(builder);
    put_checkpoint(builder, 2, 5, JOURNAL_START, false);
    call_work(builder, 2);
    struct buffer journal = take_events(builder);
    call_work(builder, 1);
    builder_thread(builder, 2);
    builder_call(builder, WORK, 1);
    crash_snapshot(crash);
    crash_put_journal(crash, LIVE_SUMMARY, JOURNAL_START, buffer_span(&journal));
    buffer_deinit(&journal);
    return second;
}

Test(reader_summaries, a_kill_loses_nothing)
{
    struct crash crash;
    kill_summary(&crash);
    crash_save(&crash, sizeof crash.live);
    for (int for_cursor = 0; for_cursor < 2; for_cursor++) {
        struct profile *profile =
            load_with(&crash.trace_path, 1, for_cursor ? FOR_CURSOR : (struct profile_options){0});
        expect_work(profile, 8);
        cr_expect(profile->complete && profile->ended == ENDED_ABRUPT && !profile->warning_count);
        cr_expect(profile->processes[0].is_summary && path_named(profile, "main")->open);
        cr_expect(!profile->processes[0].has_timeline);
        if (for_cursor)
            expect_u64(histogram_count(&path_named(profile, "main/work")->durations), 8);
        profile_destroy(profile);
    }
    expect_refusal(crash.trace_path, (struct profile_options){.selection = window_of(0, 10)},
                   PROFILE_BAD_SELECTION, "cannot be cut by time");
    expect_refusal(crash.trace_path,
                   (struct profile_options){
                       .selection = {.threads = &(const char *){"main"}, .thread_count = 1}},
                   PROFILE_BAD_SELECTION, "cannot be cut by thread");
    crash_deinit(&crash);
}

Test(reader_summaries, a_journal_may_be_larger_than_the_live_file_is_yet)
{
    struct crash crash;
    kill_summary(&crash);
    struct live_journal *journal = &crash.live.header.journal;
    uint8_t unwrapped[JOURNAL_BYTES];
    for (size_t i = 0; i < JOURNAL_BYTES; i++)
        unwrapped[i] = crash.live.journal[(JOURNAL_START + i) % JOURNAL_BYTES];
    memcpy(crash.live.journal, unwrapped, JOURNAL_BYTES);
    journal->bytes = JOURNAL_START;
    cr_assert_gt(journal->bytes, sizeof crash.live);
    struct profile *profile = crash_load(&crash);
    expect_work(profile, 8);
    cr_expect(profile->complete && !profile->warning_count);
    profile_destroy(profile);
}

Test(reader_summaries, a_journal_that_does_not_follow_the_checkpoint_is_not_used)
{
    struct crash crash;
    size_t second = kill_summary(&crash);
    crash.builder->writer.out.data[second + 100] ^= 1;
    struct profile *profile = crash_load(&crash);
    expect_u64(path_named(profile, "main/work")->calls, 3);
    cr_expect(!profile->complete && !profile->lost_events_known);
    profile_destroy(profile);
}

Test(reader_summaries, a_kill_before_the_journal_follows_a_checkpoint_loses_nothing)
{
    struct crash crash;
    kill_summary(&crash);
    put_checkpoint(crash.builder, 3, 8, 31 * JOURNAL_BYTES, false);
    crash.live.threads[0].next = 0;
    struct profile *profile = crash_load(&crash);
    expect_u64(path_named(profile, "main/work")->calls, 8);
    cr_expect(!has_warning(profile, "live file"));
    profile_destroy(profile);
}

Test(reader_summaries, any_flip_in_the_area_or_the_journal_is_harmless_or_told)
{
    struct crash crash;
    size_t second = kill_summary(&crash);
    struct {
        uint8_t *bytes;
        size_t count;
    } parts[] = {
        {crash.builder->writer.out.data + second, written(crash.builder) - second},
        {(uint8_t *)&crash.live.header.journal, sizeof crash.live.header.journal},
        {crash.live.journal, crash.live.header.journal.head % JOURNAL_BYTES},
    };
    uint64_t state = 1;
    for (size_t part = 0; part < 3; part++) {
        for (size_t i = 0; i < parts[part].count; i += part == 1 ? 1 : 3) {
            uint8_t bit = (uint8_t)(1 << random_below(&state, 8));
            parts[part].bytes[i] ^= bit;
            crash_save(&crash, sizeof crash.live);
            parts[part].bytes[i] ^= bit;
            struct profile *profile =
                load_with(&crash.trace_path, 1, i % 2 ? FOR_CURSOR : (struct profile_options){0});
            uint64_t calls = path_named(profile, "main/work")->calls;
            cr_assert(calls >= 3 && calls <= 8 && (calls == 8 || !profile->complete),
                      "part %zu, byte %zu", part, i);
            profile_destroy(profile);
        }
    }
    crash_deinit(&crash);
}

Test(reader_summaries, the_highest_generation_counts_wherever_it_lies)
{
    struct crash crash;
    struct trace_builder *builder = crash_start(&crash);
    put_area(builder);
    builder_enter(builder, MAIN);
    call_work(builder, 4);
    put_checkpoint(builder, 7, 1, 0, false);
    put_checkpoint(builder, 9, 4, 0, true);
    buffer_put(&builder->writer.out, "TRCK and other leftovers", 24);
    put_checkpoint(builder, 8, 2, 0, false);
    struct filled_pipe pipe = fill_pipe(buffer_span(&builder->writer.out));
    const char *names[] = {builder_save(builder), pipe.name};
    for (size_t i = 0; i < 2; i++) {
        struct profile *profile = load_name(names[i]);
        expect_work(profile, 4);
        cr_expect(profile->complete && profile->ended == ENDED_EXIT && !profile->warning_count);
        profile_destroy(profile);
    }
    close(pipe.descriptor);
    crash_deinit(&crash);
}

/* Thread 2 was in a call when the events stopped, and ended later. */
Test(reader_summaries, totals_add_to_the_events_before_them)
{
    struct crash crash;
    struct trace_builder *builder = crash_start(&crash);
    builder_thread(builder, 2);
    builder_call(builder, MAIN, 30);
    builder_enter(builder, WORK);
    builder_spend(builder, 5);
    builder_mark(builder);
    put_area(builder);
    builder_thread(builder, 1);
    builder_enter(builder, MAIN);
    call_work(builder, 4);
    put_checkpoint(builder, 1, 4, 0, true);
    struct profile *profile = load_with(&(const char *){builder_save(builder)}, 1, FOR_CURSOR);
    cr_expect(profile->complete && profile->processes[0].is_summary &&
              profile->processes[0].has_timeline);
    expect_u64(path_named(profile, "main")->calls, 2);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 430);
    expect_u64(path_named(profile, "work")->inclusive.raw_ns, 5);
    expect_u64(path_named(profile, "work")->durations.used, 0);
    cr_expect(profile->threads[1].ended && profile->threads[1].last_path == PROFILE_NONE);
    expect_u64(profile->processes[0].events, 12);
    profile_destroy(profile);
    crash_deinit(&crash);
}

Test(reader_summaries, the_events_before_a_summary_can_be_cut_by_time)
{
    struct crash crash;
    struct trace_builder *builder = crash_start(&crash);
    builder_thread(builder, 2);
    builder_enter(builder, MAIN);
    builder_thread(builder, 1);
    call_work(builder, 5);
    put_area(builder);
    builder_enter(builder, MAIN);
    call_work(builder, 4);
    put_checkpoint(builder, 1, 4, 0, true);
    const char *name = builder_save(builder);
    struct profile *profile =
        load_with(&name, 1, (struct profile_options){.selection = window_of(100, 350)});
    expect_u64(path_named(profile, "work")->calls, 3);
    expect_u64(path_named(profile, "work")->inclusive.raw_ns, 250);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 250);
    expect_u64(profile->path_count, 2);
    cr_expect(has_warning(profile, "before it went on as a summary"));
    profile_destroy(profile);
    const struct profile_selection late[] = {
        window_of(100, 60000000000),
        {.from = {MOMENT_SINCE_START, 100}},
        {.to = {MOMENT_BEFORE_END, 100}},
    };
    for (size_t i = 0; i < COUNT_OF(late); i++)
        expect_refusal(name, (struct profile_options){.selection = late[i]}, PROFILE_BAD_SELECTION,
                       "went on as a summary after");
    crash_deinit(&crash);
}

Test(reader_summaries, rows_carry_members_labels_and_folded_totals)
{
    struct crash crash;
    struct trace_builder *builder = crash_start(&crash);
    uint32_t overflow = builder_function_record(
        builder, (struct function_record){.flags = FUNCTION_ZONE | FUNCTION_OVERFLOW,
                                          .symbol = span_of_text(OVERFLOW_NAME)});
    uint32_t buy = builder_labels(builder, (const char *[]){"type", "buy", NULL});
    builder_record(builder, CHUNK_PROCESS_TOTALS,
                   &(struct process_totals_record){.gap_events = 6, .gaps = 2, .hook_ns = 9});
    builder_record(builder, CHUNK_THREAD_TOTALS,
                   &(struct thread_totals_record){1, 40, 6, 0, times_of(100)});
    put_path(builder, (struct path_totals_record){0, MAIN, 0, 1, .exclusive = times_of(10)});
    put_path(builder, (struct path_totals_record){0, MAIN, buy, 2, .exclusive = times_of(60)});
    put_path(builder, (struct path_totals_record){1, overflow, 0, 3, .exclusive = times_of(30)});
    builder_record(
        builder, CHUNK_FOLDED_TOTALS,
        &(struct folded_totals_record){WORK, 3, 0, times_of(30), .inclusive = times_of(30)});
    builder_end(builder);
    const char *name = builder_save(builder);
    struct profile *profile = load_with(&name, 1, (struct profile_options){.labels_apart = true});
    expect_u64(profile->threads[0].members, 40);
    expect_u64(labelled_path(profile, "buy", "main")->inclusive.raw_ns, 90);
    expect_u64(profile->functions[WORK - 1].folded->calls, 3);
    expect_u64(profile->processes[0].gaps, 2);
    expect_u64(profile->processes[0].hook_ns, 9);
    expect_u64(profile->lost_events, 6);
    profile_destroy(profile);

    profile =
        load_with(&name, 1,
                  (struct profile_options){
                      .selection = {.labels = &(const char *){"type=buy"}, .label_count = 1}});
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 90);
    expect_u64(profile->threads[0].totals.raw_ns, 90);
    cr_expect(!profile->functions[WORK - 1].folded && has_warning(profile, "not known by label"));
    profile_destroy(profile);
    crash_deinit(&crash);
}

Test(reader_summaries, no_path_follows_one_that_is_wrong_or_lost)
{
    const struct path_totals_record wrong[] = {
        {.rows_back = 2, .function = WORK},
        {.function = 0},
        {.function = LIMIT_ID + 1},
        {.function = WORK, .labels = LIMIT_ID + 1},
        {.function = WORK, .untimed_calls = 1},
        {.function = WORK, .exclusive = {.raw_ns = 1, .net_ns = 2}},
        {.function = WORK, .exclusive = {.raw_ns = 2, .net_ns = 1, .waiting_ns = 2}},
        {.function = WORK, .exclusive = {.raw_ns = UINT64_MAX}},
        {.function = WORK, .histogram = {"\5\0\2", 3}},
    };
    size_t count = COUNT_OF(wrong);
    for (size_t i = 0; i <= count; i++) {
        struct crash crash;
        struct trace_builder *builder = crash_start(&crash);
        put_path(builder, (struct path_totals_record){0, MAIN, 0, 1, .exclusive = times_of(10)});
        if (i < count)
            put_path(builder, wrong[i]);
        else
            builder->writer.sequence++;
        put_path(builder, (struct path_totals_record){1, MAIN, 0, 1, .exclusive = times_of(10)});
        builder_end(builder);
        struct profile *profile = load_with(&(const char *){builder_save(builder)}, 1, FOR_CURSOR);
        cr_expect(!profile->complete && profile->path_count == 1, "case %zu", i);
        profile_destroy(profile);
        crash_deinit(&crash);
    }
}
