/* The event cursor, and the profile of a single call. */
#include <stdlib.h>
#include <string.h>

#include "test/support/call_list.h"
#include "tools/analysis/cursor/call_profile.h"
#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/merge/reshape.h"

static size_t count_spans(struct event_cursor *cursor)
{
    size_t count;
    free(take_spans(cursor, &count));
    return count;
}

Test(reader_walks, a_cursor_chooses_and_stops)
{
    struct trace_builder *builder = build_small();
    struct profile *profile = load_for_cursor(builder_save(builder), (struct profile_selection){0});
    expect_u64(count_spans(event_cursor_open(profile, NULL, 100)), 2);
    expect_u64(count_spans(event_cursor_open(profile, NULL, 101)), 1);
    expect_u64(count_spans(event_cursor_open(profile, (bool[]){true, false}, 0)), 1);

    /* A higher limit also applies to the spans of the chunk that has been replayed already. */
    struct event_cursor *cursor = event_cursor_open(profile, NULL, 0);
    size_t rising = 0;
    for (const struct profile_span *span; (span = event_cursor_next(cursor)); rising++)
        event_cursor_raise_min_ns(cursor, span->inclusive_ns + 1);
    expect_u64(rising, 2);
    expect_u64(count_spans(cursor), 0);

    /* A cursor that is closed early leaves the trace ready for the next one. */
    struct profile_error error;
    cursor = event_cursor_open(profile, NULL, 0);
    cr_expect(event_cursor_next(cursor) && event_cursor_close(cursor, &error));
    expect_u64(count_spans(event_cursor_open(profile, NULL, 100)), 2);

    builder->writer.out.data[chunk_offset(builder, CHUNK_EVENTS, 0) + CHUNK_HEADER_BYTES] ^= 1;
    builder_save(builder);
    cursor = event_cursor_open(profile, NULL, 0);
    cr_expect(!event_cursor_next(cursor) && !event_cursor_close(cursor, &error) &&
              strstr(error.message, "changed while"));
    profile_destroy(profile);
    builder_destroy(builder);
}

Test(reader_walks, a_walk_follows_removal_and_focus)
{
    struct trace_builder *builder = build_small();
    for (int focuses = 0; focuses < 2; focuses++) {
        struct profile *profile =
            load_for_cursor(builder_save(builder), (struct profile_selection){0});
        cr_assert(
            (focuses ? profile_focus : profile_remove_functions)(profile, (bool[]){false, true}));
        size_t count;
        struct profile_span *spans = take_spans(event_cursor_open(profile, NULL, 0), &count);
        cr_assert_eq(count, focuses ? 2 : 1);
        struct profile_error error;
        struct profile *inside = profile_of_call(profile, &spans[0], &error);
        cr_assert(inside && spans[0].path == 0 && inside->path_count == 1);
        expect_u64(PATH_AT(inside, 0)->exclusive.raw_ns, focuses ? 100 : 300);
        profile_destroy(inside);
        free(spans);
        profile_destroy(profile);
    }
    builder_destroy(builder);
}

Test(reader_walks, a_call_that_began_under_other_labels_is_still_walked)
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
                      .selection = window_of(20, 50), .labels_apart = true, .for_cursor = true});
    size_t count;
    struct profile_span *spans = take_spans(event_cursor_open(profile, NULL, 0), &count);
    cr_assert(count == 2 && profile->path_count == 1);
    cr_expect(spans[0].kind == SPAN_LABELS && spans[0].labels == 1 && spans[0].inclusive_ns == 30);
    cr_expect(spans[1].kind == SPAN_CALL && spans[1].path == 0 && !spans[1].has_start);
    free(spans);
    profile_destroy(profile);
    builder_destroy(builder);
}

Test(reader_walks, a_look_inside_any_call_shows_its_subtree)
{
    static struct model model;
    build_model(&model, false);
    struct profile *profile =
        load_for_cursor(builder_save(model.builder), (struct profile_selection){0});
    size_t count;
    struct profile_span *spans = take_spans(event_cursor_open(profile, NULL, 0), &count);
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
        struct profile_error error;
        struct profile *inside = profile_of_call(profile, span, &error);
        cr_assert(inside && are_equal(sums_of_paths(inside), expected) &&
                      PATH_AT(inside, 0)->parent == PROFILE_NONE &&
                      PATH_AT(inside, 0)->inclusive.raw_ns == span->inclusive_ns,
                  "call %zu", i);
        profile_destroy(inside);
    }
    free(spans);
    profile_destroy(profile);
    builder_destroy(model.builder);
}

Test(reader_walks, a_look_inside_a_fiber_leaves_other_fibers_out)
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
    struct profile *profile = load_for_cursor(builder_save(builder), (struct profile_selection){0});
    size_t count;
    struct profile_span *spans =
        take_spans(event_cursor_open(profile, (bool[]){true, false}, 0), &count);
    cr_assert(count == 2 && spans[0].stack == 1 && spans[0].end_ns == 305);
    struct profile_error error;
    struct profile *inside = profile_of_call(profile, &spans[0], &error);
    cr_assert(inside && inside->path_count == 2);
    expect_u64(PATH_AT(inside, 0)->inclusive.raw_ns, 105);
    expect_u64(PATH_AT(inside, 1)->calls, 1);
    profile_destroy(inside);
    free(spans);
    profile_destroy(profile);
    builder_destroy(builder);
}
