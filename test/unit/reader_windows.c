/* Windows and threads, walks, and looks inside calls, against a list of the calls that were built.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/array.h"
#include "test/unit/reader_crash.h"

enum { FUNCTIONS = 5, MODEL_THREADS = 4, STEPS = 1500, DEEPEST = 6 };

struct call {
    uint32_t thread, function; /* as indexes */
    uint64_t start_ns, end_ns;
    bool has_end;
};

struct model {
    struct trace_builder *builder;
    struct call calls[STEPS];
    size_t count;
    uint64_t end_ns;
};

/* Thread 3 sleeps through the middle, and thread 4 has its last event early. */
static bool is_awake(uint32_t thread, size_t step)
{
    return thread < 2 || step < STEPS / 10 || (thread == 2 && step > STEPS - STEPS / 10);
}

static void build_model(struct model *model, bool omits_spans)
{
    struct trace_builder *builder = model->builder = builder_create();
    builder->omits_spans = omits_spans;
    for (char name[] = "a"; name[0] < 'a' + FUNCTIONS; name[0]++)
        builder_function(builder, name);
    size_t open[MODEL_THREADS][DEEPEST];
    size_t depths[MODEL_THREADS] = {0};
    uint64_t state = 7;
    model->count = model->end_ns = 0;
    for (size_t step = 0; step < STEPS; step++) {
        uint32_t thread = (uint32_t)random_below(&state, MODEL_THREADS);
        if (step % 40 == 39)
            builder_flush(builder);
        if (!is_awake(thread, step))
            continue;
        model->end_ns += 1 + random_below(&state, 300);
        builder_thread(builder, thread + 1)->ticks = BUILDER_START_TICKS + model->end_ns;
        size_t *depth = &depths[thread];
        if (*depth == DEEPEST || (*depth > (thread > 0) && random_below(&state, 2))) {
            struct call *call = &model->calls[open[thread][--*depth]];
            call->end_ns = model->end_ns;
            call->has_end = true;
            builder_exit(builder);
            continue;
        }
        uint32_t function = (uint32_t)random_below(&state, FUNCTIONS);
        open[thread][(*depth)++] = model->count;
        model->calls[model->count++] = (struct call){thread, function, model->end_ns, 0, false};
        builder_enter(builder, function + 1);
    }
    builder->current->ticks = BUILDER_START_TICKS + ++model->end_ns;
    for (size_t i = 0; i < model->count; i++)
        if (!model->calls[i].has_end)
            model->calls[i].end_ns = model->end_ns;
    builder_end(builder);
}

/* By function. A call inside another of the same function adds again. */
struct sums {
    uint64_t calls[FUNCTIONS], inclusive_ns[FUNCTIONS];
};

static struct sums sums_of_model(const struct model *model, uint64_t from_ns, uint64_t to_ns,
                                 uint32_t thread)
{
    struct sums sums = {0};
    for (size_t i = 0; i < model->count; i++) {
        const struct call *call = &model->calls[i];
        uint64_t start_ns = call->start_ns > from_ns ? call->start_ns : from_ns;
        uint64_t end_ns = call->end_ns < to_ns ? call->end_ns : to_ns;
        if (start_ns < end_ns && (thread == PROFILE_NONE || thread == call->thread)) {
            sums.calls[call->function] += call->start_ns >= from_ns;
            sums.inclusive_ns[call->function] += end_ns - start_ns;
        }
    }
    return sums;
}

static struct sums sums_of_paths(const struct profile_path *paths, size_t count)
{
    struct sums sums = {0};
    for (size_t i = 0; i < count; i++) {
        sums.calls[paths[i].function] += paths[i].calls;
        sums.inclusive_ns[paths[i].function] += paths[i].inclusive_ns;
    }
    return sums;
}

static bool are_equal(struct sums a, struct sums b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static bool keep_span(struct profile_walker *walker, const struct profile_span *span)
{
    buffer_put(walker->context, span, sizeof *span);
    return true;
}

/* The caller frees the list. */
static struct profile_span *walk(struct profile *profile, struct profile_walker walker,
                                 size_t *count)
{
    struct buffer spans = {0};
    struct profile_error error;
    walker.visit = walker.visit ? walker.visit : keep_span;
    walker.context = &spans;
    cr_assert(profile_walk(profile, &walker, &error), "%s", error.message);
    *count = spans.bytes / sizeof(struct profile_span);
    return (void *)spans.data;
}

static struct sums sums_of_walk(struct profile *profile)
{
    size_t count;
    struct profile_span *spans = walk(profile, (struct profile_walker){0}, &count);
    struct sums sums = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t function = profile->paths[spans[i].path].function;
        sums.calls[function] += spans[i].has_start;
        sums.inclusive_ns[function] += spans[i].end_ns - spans[i].start_ns;
    }
    free(spans);
    return sums;
}

static struct profile *load_for_walking(const char *name, struct profile_selection selection)
{
    return load_with(&name, 1,
                     (struct profile_options){.selection = selection, .for_walking = true});
}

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
                                              .for_walking = true,
                                              .durations = i % 4 == 0};
            options.selection.threads = &(const char *){id};
            options.selection.thread_count = thread != PROFILE_NONE;
            struct profile *profile = load_with(&name, 1, options);
            struct sums expected = sums_of_model(&model, from_ns, to_ns, thread);
            cr_assert(are_equal(sums_of_paths(profile->paths, profile->path_count), expected),
                      "paths of window %u", i);
            cr_assert(are_equal(sums_of_walk(profile), expected), "walk of window %u", i);
            cr_assert(profile->complete && profile->window_from_ns == from_ns &&
                      profile->processes[0].events == model.builder->writer.events);
            profile_destroy(profile);
        }
        builder_destroy(model.builder);
    }
}

Test(reader_windows, a_look_inside_any_call_shows_its_subtree)
{
    static struct model model;
    build_model(&model, false);
    struct profile *profile =
        load_for_walking(builder_save(model.builder), (struct profile_selection){0});
    size_t count;
    struct profile_span *spans = walk(profile, (struct profile_walker){0}, &count);
    expect_u64(count, model.count);
    for (size_t i = count % 7; i < count; i += i + 20 < count ? 7 : 1) {
        const struct profile_span *span = &spans[i];
        struct sums expected = {0};
        for (size_t k = 0; k < model.count; k++) {
            const struct call *call = &model.calls[k];
            if (call->thread == span->thread && call->start_ns >= span->start_ns &&
                call->end_ns <= span->end_ns) {
                expected.calls[call->function]++;
                expected.inclusive_ns[call->function] += call->end_ns - call->start_ns;
            }
        }
        struct profile_path *paths;
        size_t path_count;
        struct profile_error error;
        cr_assert(profile_look_inside(profile, span, &paths, &path_count, &error) &&
                      are_equal(sums_of_paths(paths, path_count), expected) &&
                      paths[0].parent == PROFILE_NONE &&
                      paths[0].inclusive_ns == span->inclusive_ns,
                  "call %zu", i);
    }
    free(spans);
    profile_destroy(profile);
    builder_destroy(model.builder);
}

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

Test(reader_windows, only_damage_in_the_chunks_that_a_window_needs_shows)
{
    struct trace_builder *builder = build_large_chunks();
    for (size_t i = 0; i < 5; i++) {
        uint8_t *byte = builder->writer.out.data + chunk_offset(builder, CHUNK_EVENTS, i) + 1000;
        *byte ^= 1;
        struct profile *profile =
            load_for_walking(builder_save(builder), window_of(20000001, 29999999));
        *byte ^= 1;
        expect_u64(profile->processes[0].totals.calls, i == 2 ? 0 : 7999);
        expect_u64(profile->lost_events, i == 2 ? 16000 : 0);
        cr_expect_eq(profile->complete, i != 2);
        profile_destroy(profile);
    }
    builder_destroy(builder);
}

Test(reader_windows, a_survey_finds_the_same_damage_as_a_plain_reading)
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
        struct profile *surveyed = load_for_walking(name, (struct profile_selection){0});
        cr_assert(
            are_equal(sums_of_paths(plain->paths, plain->path_count), sums_of_walk(surveyed)) &&
                plain->lost_events == surveyed->lost_events &&
                plain->complete == surveyed->complete && plain->ended == surveyed->ended,
            "case %zu", i);
        profile_destroy(plain);
        profile_destroy(surveyed);
        buffer_deinit(&damaged);
    }
    scratch_remove(&scratch);
    builder_destroy(builder);
}

Test(reader_windows, spans_that_make_no_sense_are_not_believed)
{
    const struct span_record wrong[] = {{0, 1, 1}, {(uint64_t)1 << 32, 1, 1}, {1, 5, UINT64_MAX}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        struct trace_builder *builder = builder_create();
        builder->omits_spans = true;
        builder_call(builder, builder_function(builder, "work"), 100);
        builder_record(builder, CHUNK_SPANS, &wrong[i]);
        builder_end(builder);
        struct profile *profile = load_for_walking(builder_save(builder), window_of(10, 30));
        expect_u64(path_named(profile, "work")->inclusive_ns, 20);
        profile_destroy(profile);
        builder_destroy(builder);
    }
}

Test(reader_windows, a_pipe_can_be_cut_and_walked)
{
    static struct model model;
    build_model(&model, false);
    struct filled_pipe pipe = fill_pipe(buffer_span(&model.builder->writer.out));
    struct profile_selection last = {.from = {MOMENT_BEFORE_END, 50000}};
    struct profile *profile = load_for_walking(pipe.name, last);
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
    struct profile *profile = load_for_walking(
        crash.trace_path, (struct profile_selection){.from = {MOMENT_BEFORE_END, 1350},
                                                     .to = {MOMENT_BEFORE_END, 1000}});
    crash_save(&crash, 0);
    cr_expect(profile->complete && profile->ended == ENDED_ABRUPT);
    expect_u64(path_named(profile, "main/work")->calls, 2);
    expect_u64(path_named(profile, "main/work")->inclusive_ns, 350);
    expect_u64(path_named(profile, "main/work")->waiting_ns, 200);
    cr_expect(path_named(profile, "work")->open);
    size_t count;
    struct profile_span *spans = walk(profile, (struct profile_walker){0}, &count);
    cr_assert_eq(count, 6);
    cr_expect(spans[2].kind == SPAN_WAIT && spans[2].start_ns == 800 && spans[2].end_ns == 1000);
    free(spans);
    profile_destroy(profile);
    crash_deinit(&crash);
}

/* Thread 1 is in main/work from 100 to 200 and in main until 300. Thread 2 ends in work at 50. */
static struct trace_builder *build_small(void)
{
    struct trace_builder *builder = builder_create();
    builder_enter(builder, builder_function(builder, "main"));
    builder_spend(builder, 100);
    builder_call(builder, builder_function(builder, "work"), 100);
    builder_spend(builder, 100);
    builder_exit(builder);
    struct thread_record *record = &builder_thread(builder, 2)->record;
    record->name = span_of_text("worker [1]");
    record->flags = THREAD_ENDED;
    builder_enter(builder, WORK);
    builder_spend(builder, 50);
    builder_mark(builder);
    builder_end(builder);
    return builder;
}

Test(reader_windows, an_instant_shows_where_the_threads_stood)
{
    struct trace_builder *builder = build_small();
    struct profile *profile = load_for_walking(builder_save(builder), window_of(150, 150));
    cr_assert_eq(profile->thread_count, 1);
    expect_u64(profile->path_count, 2);
    cr_expect_eq(&profile->paths[profile->threads[0].last_path], path_named(profile, "main/work"));
    profile_destroy(profile);
    profile = load_for_walking(builder->path, window_of(20, 20));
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
            load_for_walking(builder_save(builder),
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
                       &(struct clock_record){BUILDER_START_TICKS + 3000 * i, 1000 * i,
                                              BUILDER_START_WALL_NS + 200 + 1000 * i});
    builder_call(late, builder_zone(late, "other"), 3000);
    builder_flush(late);
    builder_record(late, CHUNK_END, &(struct end_record){BUILDER_START_TICKS + 3000});
    const char *names[] = {builder_save(late), builder_save(early)};
    struct profile_selection selection = {.from = {MOMENT_SINCE_1970, BUILDER_START_WALL_NS + 150},
                                          .to = {MOMENT_BEFORE_END, 900}};
    struct profile *profile =
        load_with(names, 2, (struct profile_options){.selection = selection, .for_walking = true});
    expect_u64(profile_start_wall_ns(profile), BUILDER_START_WALL_NS);
    expect_u64(profile->window_to_ns, 300);
    expect_u64(path_named(profile, "main")->inclusive_ns, 150);
    expect_u64(path_named(profile, "other")->inclusive_ns, 100);
    size_t count;
    struct profile_span *spans = walk(profile, (struct profile_walker){0}, &count);
    cr_expect(count == 3 && spans[0].start_ns == 200 && spans[0].end_ns == 300 &&
              spans[0].has_start && !spans[0].has_end);
    free(spans);
    profile_destroy(profile);
    builder_destroy(early);
    builder_destroy(late);
}

static bool keep_longer_spans(struct profile_walker *walker, const struct profile_span *span)
{
    walker->min_ns = span->inclusive_ns + 1;
    return keep_span(walker, span);
}

static bool keep_first_span(struct profile_walker *walker, const struct profile_span *span)
{
    return !keep_span(walker, span);
}

static size_t count_spans(struct profile *profile, struct profile_walker walker)
{
    size_t count;
    free(walk(profile, walker, &count));
    return count;
}

Test(reader_windows, a_walker_chooses_and_stops)
{
    struct trace_builder *builder = build_small();
    struct profile *profile =
        load_for_walking(builder_save(builder), (struct profile_selection){0});
    expect_u64(count_spans(profile, (struct profile_walker){.min_ns = 100}), 2);
    expect_u64(count_spans(profile, (struct profile_walker){.min_ns = 101}), 1);
    expect_u64(count_spans(profile, (struct profile_walker){.functions = (bool[]){true, false}}),
               1);
    expect_u64(count_spans(profile, (struct profile_walker){.visit = keep_longer_spans}), 2);
    expect_u64(count_spans(profile, (struct profile_walker){.visit = keep_first_span}), 1);

    builder->writer.out.data[chunk_offset(builder, CHUNK_EVENTS, 0) + CHUNK_HEADER_BYTES] ^= 1;
    builder_save(builder);
    struct profile_error error;
    cr_expect(!profile_walk(profile, &(struct profile_walker){0}, &error) &&
              strstr(error.message, "changed while"));
    profile_destroy(profile);
    builder_destroy(builder);
}

Test(reader_windows, a_walk_follows_removal_and_focus)
{
    struct trace_builder *builder = build_small();
    for (int focuses = 0; focuses < 2; focuses++) {
        struct profile *profile =
            load_for_walking(builder_save(builder), (struct profile_selection){0});
        cr_assert(
            (focuses ? profile_focus : profile_remove_functions)(profile, (bool[]){false, true}));
        size_t count;
        struct profile_span *spans = walk(profile, (struct profile_walker){0}, &count);
        cr_assert_eq(count, focuses ? 2 : 1);
        struct profile_path *paths;
        struct profile_error error;
        cr_assert(profile_look_inside(profile, &spans[0], &paths, &count, &error));
        cr_expect(spans[0].path == 0 && count == 1);
        expect_u64(paths[0].exclusive_ns, focuses ? 100 : 300);
        free(spans);
        profile_destroy(profile);
    }
    builder_destroy(builder);
}

Test(reader_windows, a_call_that_began_under_other_labels_is_still_walked)
{
    struct trace_builder *builder = builder_create();
    builder_enter(builder, builder_function(builder, "main"));
    builder_spend(builder, 10);
    builder_use_labels(builder, builder_labels(builder, (const char *[]){"type", "buy", NULL}));
    builder_spend(builder, 90);
    builder_exit(builder);
    builder_end(builder);
    struct profile *profile =
        load_with(&(const char *){builder_save(builder)}, 1,
                  (struct profile_options){
                      .selection = window_of(20, 50), .labels_apart = true, .for_walking = true});
    size_t count;
    struct profile_span *spans = walk(profile, (struct profile_walker){0}, &count);
    cr_assert(count == 2 && profile->path_count == 1);
    cr_expect(spans[0].kind == SPAN_LABELS && spans[0].labels == 1 && spans[0].inclusive_ns == 30);
    cr_expect(spans[1].kind == SPAN_CALL && spans[1].path == 0 && !spans[1].has_start);
    free(spans);
    profile_destroy(profile);
    builder_destroy(builder);
}

Test(reader_windows, a_look_inside_a_fiber_leaves_other_fibers_out)
{
    struct trace_builder *builder = builder_create();
    builder_function(builder, "main");
    builder_function(builder, "work");
    for (uint64_t fiber = 1; fiber <= 2; fiber++) {
        builder_switch(builder, fiber);
        builder_enter(builder, MAIN);
        builder_call(builder, WORK, 100 * fiber);
    }
    builder_switch(builder, 1);
    builder_resume(builder, MAIN, false);
    builder_spend(builder, 5);
    builder_exit(builder);
    builder_end(builder);
    struct profile *profile =
        load_for_walking(builder_save(builder), (struct profile_selection){0});
    size_t count;
    struct profile_span *spans =
        walk(profile, (struct profile_walker){.functions = (bool[]){true, false}}, &count);
    cr_assert(count == 2 && spans[0].stack == 1 && spans[0].end_ns == 305);
    struct profile_path *paths;
    struct profile_error error;
    cr_assert(profile_look_inside(profile, &spans[0], &paths, &count, &error) && count == 2);
    expect_u64(paths[0].inclusive_ns, 105);
    expect_u64(paths[1].calls, 1);
    free(spans);
    profile_destroy(profile);
    builder_destroy(builder);
}
