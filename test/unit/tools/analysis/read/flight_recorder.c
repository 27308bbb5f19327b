/* The history in a ring, after a kill and in a snapshot. */
#include "test/support/journal_builder.h"

/* Of 10 calls, the ring has lost the first 4 and holds all from 450 ns on. The last is in the
 * slots. The caller frees the journal. */
static struct buffer kill_flight_recorder(struct crash *crash)
{
    struct trace_builder *builder = crash_start(crash);
    builder_flush(builder);
    builder_enter(builder, MAIN);
    call_work(builder, 4);
    drop_events(builder);
    size_t start = written(builder);
    for (int i = 0; i < 5; i++) {
        call_work(builder, 1);
        builder_flush(builder);
    }
    struct buffer journal = builder_cut(builder, start);
    call_work(builder, 1);
    builder_thread(builder, 2)->ticks += 500;
    builder_call(builder, WORK, 1);
    crash_snapshot(crash);
    crash_put_journal(crash, LIVE_FLIGHT_RECORDER, JOURNAL_START, buffer_span(&journal));
    crash->live.header.journal.lost_ticks = BUILDER_START_TICKS + 450;
    return journal;
}

static void expect_history(const struct profile *profile)
{
    expect_u64(path_named(profile, "main")->calls, 0);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 550);
    expect_u64(path_named(profile, "main/work")->calls, 5);
    expect_u64(profile->lost_events, 9);
    expect_u64(profile->processes[0].first_event_ns, 450);
    expect_u64(profile->window_from_ns, 450);
    cr_expect(!profile->complete && profile->lost_events_known && profile->warning_count == 1 &&
              has_warning(profile, "9 earlier entries and exits were overwritten"));
}

static void append_chunks(struct trace_builder *builder, struct span chunks, size_t count)
{
    struct chunk_header header;
    for (size_t at = 0; at < chunks.bytes && count--;
         at += CHUNK_HEADER_BYTES + header.stored_bytes) {
        const uint8_t *chunk = (const uint8_t *)chunks.data + at;
        cr_assert(chunk_header_read(chunk, &header));
        size_t start = written(builder);
        buffer_put(&builder->writer.out, chunk, CHUNK_HEADER_BYTES + header.stored_bytes);
        chunk_renumber(builder->writer.out.data + start, builder->writer.sequence++);
    }
}

Test(reader_rings, a_killed_flight_recorder_has_its_history_once_however_much_was_copied_out)
{
    for (size_t copied = 0; copied < 17; copied++) {
        struct crash crash;
        struct buffer journal = kill_flight_recorder(&crash);
        if (copied) {
            builder_record(
                crash.builder, CHUNK_EXCERPT,
                &(struct excerpt_record){0, BUILDER_START_TICKS + 450, .earlier_events = 9});
            append_chunks(crash.builder, buffer_span(&journal), copied - 1);
        }
        crash_save(&crash, sizeof crash.live);
        for (int for_cursor = 0; for_cursor < 2; for_cursor++) {
            struct profile *profile = load_with(
                &crash.trace_path, 1, for_cursor ? FOR_CURSOR : (struct profile_options){0});
            expect_history(profile);
            cr_expect(profile->ended == ENDED_ABRUPT && !profile->processes[0].is_summary);
            profile_destroy(profile);
        }
        buffer_deinit(&journal);
        crash_deinit(&crash);
    }
}

Test(reader_rings, a_snapshot_is_of_a_running_process_and_yields_to_its_trace)
{
    struct crash crash;
    struct buffer journal = kill_flight_recorder(&crash);
    struct trace_builder *builder = crash.builder;
    crash_save(&crash, sizeof crash.live);
    builder_record(builder, CHUNK_EXCERPT,
                   &(struct excerpt_record){EXCERPT_OF_RUNNING, BUILDER_START_TICKS + 450, 9,
                                            span_of_text("work>1ns")});
    append_chunks(builder, buffer_span(&journal), SIZE_MAX);
    builder_end(builder);
    struct profile *profile = load_name(
        scratch_write(&crash.scratch, "out.1.snapshot-1.trc", buffer_span(&builder->writer.out)));
    expect_history(profile);
    cr_expect_eq(profile->ended, ENDED_RUNNING);
    cr_expect_str_eq(profile->processes[0].excerpt_reason, "work>1ns");
    profile_destroy(profile);

    profile = load_name(crash.scratch.path);
    cr_expect(profile->process_count == 1 &&
              has_warning(profile, "snapshot-1.trc: the same trace"));
    profile_destroy(profile);
    buffer_deinit(&journal);
    crash_deinit(&crash);
}
