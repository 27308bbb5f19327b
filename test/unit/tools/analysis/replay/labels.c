/* Labels and the durations of single calls, also when a profile is reshaped. */
#include <unistd.h>

#include "core/base/array.h"
#include "test/support/reader_support.h"
#include "tools/analysis/merge/reshape.h"

enum { SERVE = 1, HANDLE, PARSE };

static const struct profile_options EVERYTHING = {.durations = true, .labels_apart = true};

static void handle(struct trace_builder *builder, uint32_t labels, uint64_t parse_ticks)
{
    builder_use_labels(builder, labels);
    builder_enter(builder, HANDLE);
    builder_spend(builder, 10);
    builder_call(builder, PARSE, parse_ticks);
    builder_exit(builder);
    builder_use_labels(builder, 0);
    builder_spend(builder, 1);
    builder_flush(builder);
}

/* Two buys of 30 and 50 ns, and a sell of 110 ns. */
static struct trace_builder *build_server(bool swaps_ids)
{
    struct trace_builder *builder = builder_create();
    builder_function(builder, "serve");
    builder_function(builder, "handle");
    builder_function(builder, "parse");
    builder_labels(builder, (const char *[]){"type", swaps_ids ? "sell" : "buy", NULL});
    builder_labels(builder, (const char *[]){"type", swaps_ids ? "buy" : "sell", NULL});
    builder_enter(builder, SERVE);
    handle(builder, 1 + swaps_ids, 20);
    handle(builder, 2 - swaps_ids, 100);
    handle(builder, 1 + swaps_ids, 40);
    builder_exit(builder);
    builder_end(builder);
    return builder;
}

static struct profile *load_server(struct profile_options options)
{
    struct trace_builder *builder = build_server(false);
    struct profile *profile = load_with(&(const char *){builder_save(builder)}, 1, options);
    builder_destroy(builder);
    return profile;
}

static void expect_durations(const struct profile_path *path, uint64_t count, uint64_t min_ns,
                             uint64_t max_ns)
{
    expect_u64(histogram_count(&path->durations), count);
    expect_u64(path->durations.min_ns, min_ns);
    expect_u64(path->durations.max_ns, max_ns);
}

Test(reader_labels, paths_merge_but_each_set_keeps_its_totals)
{
    struct profile *profile = load_server((struct profile_options){0});
    expect_u64(profile->path_count, 3);
    expect_u64(path_named(profile, "serve")->inclusive.raw_ns, 193);
    expect_u64(path_named(profile, "serve")->durations.used, 0);
    cr_assert_eq(profile->labels_count, 3);
    expect_u64(profile->labels[0].count, 0);
    expect_u64(profile->labels[0].totals.raw_ns, 3);
    cr_expect_str_eq(profile->labels[1].keys[0], "type");
    cr_expect_str_eq(profile->labels[1].values[0], "buy");
    expect_u64(profile->labels[1].totals.calls, 4);
    expect_u64(profile->labels[1].totals.raw_ns, 80);
    expect_u64(profile->labels[2].totals.raw_ns, 110);
    profile_destroy(profile);
}

Test(reader_labels, equal_sets_of_different_traces_merge)
{
    struct trace_builder *builders[] = {build_server(false), build_server(true)};
    const char *names[] = {builder_save(builders[0]), builder_save(builders[1])};
    struct profile *profile = load_with(names, 2, EVERYTHING);
    expect_u64(profile->labels_count, 3);
    expect_u64(profile->path_count, 7);
    expect_u64(labelled_path(profile, "buy", "serve")->calls, 0);
    expect_u64(labelled_path(profile, "buy", "serve")->inclusive.raw_ns, 160);
    expect_durations(labelled_path(profile, "buy", "serve/handle"), 4, 30, 50);
    expect_durations(labelled_path(profile, "sell", "serve/handle/parse"), 2, 100, 100);
    expect_durations(labelled_path(profile, NULL, "serve"), 2, 193, 193);
    profile_destroy(profile);
    builder_destroy(builders[0]);
    builder_destroy(builders[1]);
}

Test(reader_labels, a_selection_takes_any_value_of_every_key)
{
    static const struct {
        const char *labels[2];
        uint64_t raw_ns;
    } cases[] = {
        {{"type=buy"}, 80},          {{"type=*l"}, 110},         {{"type="}, 3},
        {{"type=buy", "type="}, 83}, {{"type=*", "user="}, 190},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct profile *profile = load_server((struct profile_options){
            .selection = {.labels = cases[i].labels, .label_count = cases[i].labels[1] ? 2 : 1}});
        expect_u64(path_named(profile, "serve")->inclusive.raw_ns, cases[i].raw_ns);
        expect_u64(profile->threads[0].totals.raw_ns, cases[i].raw_ns);
        cr_expect(profile->complete);
        profile_destroy(profile);
    }
    struct trace_builder *builder = build_server(false);
    const char *wrong[] = {"type=hold", "kind=buy", "type"};
    for (size_t i = 0; i < 3; i++)
        expect_refusal(
            builder_save(builder),
            (struct profile_options){.selection = {.labels = &wrong[i], .label_count = 1}},
            PROFILE_BAD_SELECTION, wrong[i]);
    builder_destroy(builder);
}

Test(reader_labels, removal_and_focus_keep_labels_and_durations)
{
    struct profile *profile = load_server(EVERYTHING);
    cr_assert(profile_remove_functions(profile, (bool[]){true, false, false}));
    check_profile(profile);
    expect_u64(profile->path_count, 4);
    expect_durations(labelled_path(profile, "buy", "handle"), 2, 30, 50);
    cr_assert(profile_focus(profile, (bool[]){false, false, true}));
    check_profile(profile);
    expect_u64(profile->path_count, 2);
    expect_durations(labelled_path(profile, "buy", "parse"), 2, 20, 40);
    expect_u64(labelled_path(profile, "sell", "parse")->inclusive.raw_ns, 100);
    profile_destroy(profile);
}

Test(reader_labels, focus_starts_at_the_outermost_frame_of_a_recursion)
{
    struct trace_builder *builder = builder_create();
    builder_function(builder, "serve");
    builder_function(builder, "handle");
    builder_call(builder, HANDLE, 7);
    builder_enter(builder, SERVE);
    builder_enter(builder, HANDLE);
    builder_enter(builder, SERVE);
    builder_enter(builder, HANDLE);
    builder_spend(builder, 5);
    struct profile *profile = end_and_load(builder);
    cr_assert(profile_focus(profile, (bool[]){false, true}));
    check_profile(profile);
    expect_u64(profile->path_count, 3);
    expect_u64(path_named(profile, "handle")->calls, 2);
    expect_u64(path_named(profile, "handle")->inclusive.raw_ns, 12);
    cr_expect(is_path(profile, profile->threads[0].last_path,
                      path_named(profile, "handle/serve/handle")));
    profile_destroy(profile);
}

Test(reader_labels, a_set_that_is_lost_or_malformed_is_named_as_unknown)
{
    const struct span wrong[] = {{"key", 4}, {"key\0value", 9}};
    for (size_t i = 0; i < 2; i++) {
        struct trace_builder *builder = builder_create();
        builder_function(builder, "serve");
        builder_record(builder, CHUNK_LABELS, &(struct labels_record){1, wrong[i]});
        builder_use_labels(builder, 1);
        builder_call(builder, SERVE, 5);
        struct profile *profile = end_and_load(builder);
        cr_expect(!profile->complete && has_warning(profile, "names of 1 label set"));
        cr_expect_str_eq(profile->labels[1].keys[0], "(unknown labels)");
        expect_u64(profile->labels[1].totals.raw_ns, 5);
        profile_destroy(profile);
    }
}

/* The first clock chunk alone would give half the rate. */
Test(reader_labels, durations_use_the_rate_of_the_whole_trace)
{
    struct trace_builder *builder = builder_create();
    builder_function(builder, "serve");
    builder_call(builder, SERVE, 6000);
    builder_flush(builder);
    builder->ticks_per_us = 2000;
    builder_end(builder);
    struct profile *profile = load_with(&(const char *){builder_save(builder)}, 1, EVERYTHING);
    expect_u64(path_named(profile, "serve")->inclusive.raw_ns, 3000);
    expect_durations(path_named(profile, "serve"), 1, 3000, 3000);
    profile_destroy(profile);
    builder_destroy(builder);
}

Test(reader_labels, a_pipe_gives_durations_too)
{
    struct trace_builder *builder = build_server(false);
    struct filled_pipe pipe = fill_pipe(buffer_span(&builder->writer.out));
    struct profile *profile = load_with(&(const char *){pipe.name}, 1, EVERYTHING);
    expect_durations(labelled_path(profile, "buy", "serve/handle"), 2, 30, 50);
    profile_destroy(profile);
    close(pipe.descriptor);
    builder_destroy(builder);
}

Test(reader_labels, a_gap_is_counted_and_calls_across_it_have_no_duration)
{
    struct trace_builder *builder = builder_create();
    builder_function(builder, "serve");
    builder_enter(builder, SERVE);
    builder_spend(builder, 5);
    builder_suspend(builder);
    builder_spend(builder, 100);
    builder_switch(builder, 0);
    builder_gap(builder, 12);
    builder_resume(builder, SERVE, false);
    builder_spend(builder, 7);
    builder_exit(builder);
    builder_end(builder);
    struct profile *profile = load_with(&(const char *){builder_save(builder)}, 1, EVERYTHING);
    expect_u64(path_named(profile, "serve")->inclusive.raw_ns, 12);
    expect_u64(path_named(profile, "serve")->durations.used, 0);
    expect_u64(profile->processes[0].dropped_events, 12);
    expect_u64(profile->processes[0].gaps, 1);
    cr_expect(!profile->complete && profile->lost_events == 12 && profile->lost_events_known);
    profile_destroy(profile);
    builder_destroy(builder);
}
