/* Selections by time and by thread, against a list of the calls that were built. */
#include <stdlib.h>
#include <unistd.h>

#include "test/support/call_list.h"
#include "tools/analysis/cursor/event_cursor.h"

Test(reader_windows, any_window_has_the_calls_and_time_that_lie_in_it)
{
    static struct model model;
    for (int omits_spans = 0; omits_spans < 2; omits_spans++) {
        build_model(&model, omits_spans);
        const char *name = builder_save(model.builder);
        uint64_t state = 3;
        for (uint32_t i = 0; i < 60; i++) {
            uint64_t from_ns = i % 2 ? model.calls[random_below(&state, model.count)].start_ns
                                     : random_below(&state, model.end_ns);
            uint64_t to_ns = from_ns + 1 + random_below(&state, i % 5 ? 3000 : model.end_ns);
            uint32_t thread = i % 3 ? PROFILE_NONE : i / 3 % MODEL_THREADS;
            char id[] = {'1', '0', '0', (char)('1' + thread), '\0'};
            struct profile_options options = {.workers = 3,
                                              .selection = window_of(from_ns, to_ns),
                                              .for_cursor = true,
                                              .durations = i % 4 == 0};
            options.selection.threads = &(const char *){id};
            options.selection.thread_count = thread != PROFILE_NONE;
            struct profile *profile = load_with(&name, 1, options);
            struct sums expected = sums_of_model(&model, from_ns, to_ns, thread);
            cr_assert(are_equal(sums_of_paths(profile), expected), "paths of window %u", i);
            cr_assert(are_equal(sums_of_walk(profile), expected), "walk of window %u", i);
            cr_assert(profile->complete && profile->window_from_ns == from_ns &&
                      profile->processes[0].events == model.builder->writer.events);
            profile_destroy(profile);
        }
        builder_destroy(model.builder);
    }
}

Test(reader_windows, a_pipe_can_be_cut_and_walked)
{
    static struct model model;
    build_model(&model, false);
    struct filled_pipe pipe = fill_pipe(buffer_span(&model.builder->writer.out));
    struct profile_selection last = {.from = {MOMENT_BEFORE_END, 50000}};
    struct profile *profile = load_for_cursor(pipe.name, last);
    cr_expect(are_equal(sums_of_walk(profile),
                        sums_of_model(&model, model.end_ns - 50000, model.end_ns, PROFILE_NONE)));
    profile_destroy(profile);
    close(pipe.descriptor);

    pipe = fill_pipe(buffer_span(&model.builder->writer.out));
    setenv("TMPDIR", "/no/such/folder", 1);
    expect_refusal(pipe.name, (struct profile_options){.selection = last}, PROFILE_UNREADABLE,
                   "cannot be copied to /no/such/folder");
    close(pipe.descriptor);
    builder_destroy(model.builder);
}

Test(reader_windows, a_crash_is_cut_and_walked_as_it_was_at_loading)
{
    struct crash crash;
    crash_init(&crash);
    crash.live.header.alive_ticks = BUILDER_START_TICKS + 2000;
    crash.live.threads[0].quiet_cursor = live_cursor(crash.live.threads[0].state);
    crash.live.threads[0].quiet_share = LIVE_SHARE_PARTS + 1;
    crash_save(&crash, sizeof crash.live);
    struct profile *profile = load_for_cursor(
        crash.trace_path, (struct profile_selection){.from = {MOMENT_BEFORE_END, 1350},
                                                     .to = {MOMENT_BEFORE_END, 1000}});
    crash_save(&crash, 0);
    cr_expect(profile->complete && profile->ended == ENDED_ABRUPT);
    expect_u64(path_named(profile, "main/work")->calls, 2);
    expect_u64(path_named(profile, "main/work")->inclusive.raw_ns, 350);
    expect_u64(path_named(profile, "main/work")->exclusive.waiting_ns, 200);
    cr_expect(path_named(profile, "work")->open);
    size_t count;
    struct profile_span *spans = take_spans(event_cursor_open(profile, NULL, 0), &count);
    cr_assert_eq(count, 6);
    cr_expect(spans[2].kind == SPAN_WAIT && spans[2].start_ns == 800 && spans[2].end_ns == 1000);
    free(spans);
    profile_destroy(profile);
    crash_deinit(&crash);
}

Test(reader_windows, an_instant_shows_where_the_threads_stood)
{
    struct trace_builder *builder = build_small();
    struct profile *profile = load_for_cursor(builder_save(builder), window_of(150, 150));
    cr_assert_eq(profile->thread_count, 1);
    expect_u64(profile->path_count, 2);
    cr_expect(is_path(profile, profile->threads[0].last_path, path_named(profile, "main/work")));
    profile_destroy(profile);
    profile = load_for_cursor(builder->path, window_of(20, 20));
    cr_expect(profile->thread_count == 2 && !profile->threads[1].ended);
    profile_destroy(profile);
    builder_destroy(builder);
}

Test(reader_windows, threads_go_by_id_name_or_glob_and_must_exist)
{
    struct trace_builder *builder = build_small();
    const char *wanted[] = {"1002", "work*", "worker [1]", "nobody"};
    for (size_t i = 0; i < 3; i++) {
        struct profile *profile =
            load_for_cursor(builder_save(builder),
                            (struct profile_selection){.threads = &wanted[i], .thread_count = 1});
        cr_expect(profile->thread_count == 1 && profile->path_count == 1);
        expect_u64(profile->processes[0].totals.raw_ns, 50);
        profile_destroy(profile);
    }
    expect_refusal(builder->path,
                   (struct profile_options){.selection = {.threads = wanted, .thread_count = 4}},
                   PROFILE_BAD_SELECTION, "'nobody'");
    expect_refusal(builder->path, (struct profile_options){.selection = window_of(301, 400)},
                   PROFILE_BAD_SELECTION, "outside the recording");
    expect_refusal(builder->path, (struct profile_options){.selection = window_of(20, 10)},
                   PROFILE_BAD_SELECTION, "before it begins");
    builder_destroy(builder);
}

Test(reader_windows, one_window_lies_across_traces_with_different_clocks)
{
    struct trace_builder *early = build_small();
    struct trace_builder *late = builder_create();
    file_header_write(&late->writer.out, FORMAT_VERSION);
    chunk_write(&late->writer, CHUNK_NOTES, span_of_text(""), 0, NULL);
    builder_record(late, CHUNK_PROCESS, &late->process);
    for (uint64_t i = 0; i < 2; i++)
        builder_record(late, CHUNK_CLOCK,
                       &(struct clock_record){BUILDER_START_TICKS + 3000 * i,
                                              1000 * i,
                                              BUILDER_START_WALL_NS + 200 + 1000 * i,
                                              {0}});
    builder_call(late, builder_zone(late, "other"), 3000);
    builder_flush(late);
    builder_record(late, CHUNK_END, &(struct end_record){BUILDER_START_TICKS + 3000});
    const char *names[] = {builder_save(late), builder_save(early)};
    struct profile_selection selection = {.from = {MOMENT_SINCE_1970, BUILDER_START_WALL_NS + 150},
                                          .to = {MOMENT_BEFORE_END, 900}};
    struct profile *profile =
        load_with(names, 2, (struct profile_options){.selection = selection, .for_cursor = true});
    expect_u64(profile_start_wall_ns(profile), BUILDER_START_WALL_NS);
    expect_u64(profile->window_to_ns, 300);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 150);
    expect_u64(path_named(profile, "other")->inclusive.raw_ns, 100);
    size_t count;
    struct profile_span *spans = take_spans(event_cursor_open(profile, NULL, 0), &count);
    cr_expect(count == 3 && spans[0].start_ns == 200 && spans[0].end_ns == 300 &&
              spans[0].has_start && !spans[0].has_end);
    free(spans);
    profile_destroy(profile);
    builder_destroy(early);
    builder_destroy(late);
}

/* The page adds up steps to give a range, so a cut must neither lose a fence nor count it twice. */
Test(reader_windows, a_fence_counts_only_in_the_window_that_has_it)
{
    struct trace_builder *builder = builder_create();
    builder_enter(builder, builder_function(builder, "main"));
    builder_fence(builder, 30);
    builder_spend(builder, 1000);
    builder_exit(builder);
    builder_end(builder);
    const char *name = builder_save(builder);
    static const uint64_t CUTS[][2] = {{500, 500}, {970, 970}, {990, 970}};
    for (size_t i = 0; i < 3; i++) {
        uint64_t cut_ns = CUTS[i][0], net_ns = CUTS[i][1];
        struct profile *before = load_for_cursor(name, window_of(0, cut_ns));
        struct profile *after = load_for_cursor(name, window_of(cut_ns, 2000));
        expect_u64(path_named(before, "main")->exclusive.net_ns, net_ns);
        expect_u64(path_named(after, "main")->exclusive.net_ns, 970 - net_ns);
        profile_destroy(before);
        profile_destroy(after);
    }
    builder_destroy(builder);
}
