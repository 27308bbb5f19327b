/* What a timeline holds and leaves out. test/consumers/exports/ has Perfetto read the bytes. */
#include "test/support/cli_harness.h"
#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/merge/load.h"
#include "tools/analysis/output/exports/timeline.h"
#include "tools/analysis/views/views.h"

CLI_SUITE(export_timeline);

static const struct timeline_limits ROOMY = {.calls = 1000, .levels = 1000};

static void put_edges(struct timeline *timeline, struct report *report, struct buffer *text)
{
    struct slice slice;
    for (bool begins; nesting_next(&timeline->nesting, &slice, &begins);) {
        const struct track *track = keyed_table_item(&timeline->tracks, slice.track);
        if (!begins) {
            append(text, ")");
            continue;
        }
        append_format(text, "(%s %d",
                      slice.kind == SPAN_CALL ? display_name(&report->display_names, slice.function)
                                              : "wait",
                      (int)(slice.end_ns - slice.start_ns));
        if (track->stack)
            append_format(text, " on %d", (int)track->stack);
        if (slice.switched_out_ns)
            append_format(text, " less %d", (int)slice.switched_out_ns);
    }
}

/* The slices of the folder's traces with their lengths, and a line for each warning. */
static const char *timeline_text(struct selection selection, struct timeline_limits limits)
{
    struct profile_options options = {.durations = true, .for_cursor = true};
    struct profile_error error;
    struct profile *profile = profile_load(&(const char *){"."}, 1, &options, &error);
    cr_assert(profile, "%s", error.message);
    struct symbolizer symbolizer;
    struct report report;
    struct timeline timeline;
    cr_assert(symbolizer_init(&symbolizer, profile, (struct symbol_paths){0}));
    cr_assert(report_init(&report, &VIEW_BY_PATH, selection, &symbolizer));
    cr_assert(timeline_init(&timeline, &report, limits) == 0);

    struct buffer text = {0};
    put_edges(&timeline, &report, &text);
    for (size_t i = 0; i < profile->warning_count; i++)
        append_format(&text, "\n%s", profile->warnings[i]);
    const char *kept = cli_text("%s", terminated(&text));
    buffer_deinit(&text);
    timeline_deinit(&timeline);
    report_deinit(&report);
    symbolizer_deinit(&symbolizer);
    profile_destroy(profile);
    return kept;
}

static void save_steps(void)
{
    struct trace_builder *b = builder_create();
    uint32_t step = builder_function(b, "step");
    builder_enter(b, builder_function(b, "main"));
    builder_call(b, step, 10);
    builder_call(b, step, 30);
    builder_call(b, step, 10);
    builder_enter(b, builder_function(b, "doze"));
    builder_wait(b, 40);
    builder_exit(b);
    builder_exit(b);
    cli_save(b, "out.trc");
}

#define ALL_STEPS "(main 90(step 10)(step 30)(step 10)(doze 40(wait 40)))"

Test(export_timeline, the_shortest_calls_go_when_there_are_too_many)
{
    save_steps();
    cli_expect_text(timeline_text((struct selection){0}, (struct timeline_limits){5, 9}),
                    ALL_STEPS);
    cli_expect_text(timeline_text((struct selection){0}, (struct timeline_limits){4, 9}),
                    "(main 90(step 30)(doze 40(wait 40)))\n"
                    "the timeline leaves out calls, waits and labels shorter than 11 ns, and shows "
                    "3 of 5 calls, so that a viewer can load it; narrow it with --from, --to or "
                    "--thread, or set --min-time");
}

Test(export_timeline, min_time_overrides_the_limit_and_applies_to_single_calls)
{
    save_steps();
    struct selection selection = {.min_time_given = true};
    cli_expect_text(timeline_text(selection, (struct timeline_limits){1, 9}), ALL_STEPS);
    selection.min_time_ns = 35;
    selection.running = true;
    cli_expect_part(timeline_text(selection, ROOMY), "(main 90(doze 40(wait 40)))\n");
    cli_expect_part(timeline_text(selection, ROOMY), "than 35 ns, and shows 2 of 5 calls\n");
}

Test(export_timeline, the_waits_of_a_path_that_is_cut_stay_in_its_caller)
{
    save_steps();
    cli_expect_text(timeline_text((struct selection){.depth = 1}, ROOMY),
                    "(main 90(wait 40))\n"
                    "the timeline leaves out 4 calls on paths deeper than 1 level");
    cli_expect_text(timeline_text((struct selection){.top = 2}, ROOMY),
                    "(main 90(step 10)(step 30)(step 10)(wait 40))\n"
                    "the timeline leaves out 1 call on paths beyond --top");
    cli_expect_text(timeline_text((struct selection){.depth = 2}, (struct timeline_limits){9, 1}),
                    ALL_STEPS);
}

Test(export_timeline, a_fiber_has_a_track_of_its_own_and_untimed_calls_have_none)
{
    struct trace_builder *b = builder_create();
    uint32_t root = builder_function(b, "main");
    builder_enter(b, root);
    builder_enter_untimed(b, builder_function(b, "tiny"));
    builder_exit_untimed(b);
    builder_spend(b, 5);
    builder_switch(b, 7);
    builder_call(b, builder_function(b, "task"), 20);
    builder_switch(b, 0);
    builder_resume(b, root, false);
    builder_exit(b);
    cli_save(b, "out.trc");
    const char *text = timeline_text((struct selection){0}, ROOMY);
    cli_expect_part(text, "(main 25 less 20");
    cli_expect_part(text, "(task 20 on 7)");
    cli_expect_part(text, "\nthe timeline leaves out untimed calls, 1 in all");
}

Test(export_timeline, an_untimed_call_is_there_if_it_is_slow_in_timed_callees)
{
    struct trace_builder *b = cli_letters();
    cli_play(b, "a");
    for (int i = 0; i < 2; i++) {
        builder_spend(b, 7);
        builder_enter_untimed(b, 2);
        cli_play(b, i ? "c 100 . 30 c 900000 ." : "c 100 .");
        builder_exit_untimed(b);
    }
    cli_play(b, ".");
    cli_save(b, "out.trc");
    cli_expect_part(timeline_text((struct selection){0}, ROOMY),
                    "(a 900244(c 100)(b 900130(c 100)(c 900000)))\n");
}

Test(export_timeline, a_summary_has_none)
{
    save_steps();
    cli_must("$ANALYZE --format summary -o summary.trc");
    cli_expect_error("summary.trc -o x.pftrace", "a summary has no timeline");
    cli_must("test ! -e x.pftrace");
}

Test(export_timeline, the_calls_of_a_summary_do_not_count_against_the_limit)
{
    struct trace_builder *b = builder_create();
    uint32_t step = builder_function(b, "step");
    for (int i = 0; i < 9; i++)
        builder_call(b, step, 1000);
    cli_save(b, "other");
    cli_must("$ANALYZE other --format summary -o summary.trc");
    save_steps();
    const char *text = timeline_text((struct selection){0}, (struct timeline_limits){5, 9});
    cli_expect_part(text, ALL_STEPS "\n");
    cli_expect_part(text, "summary.trc: the timeline lacks the calls that have only totals");
    cli_expect_part(timeline_text((struct selection){0}, (struct timeline_limits){4, 9}),
                    "shorter than 11 ns");
}

Test(export_timeline, a_name_is_written_once_and_a_pipe_gives_the_same_bytes)
{
    save_steps();
    cli_must("$ANALYZE -o a.pftrace && cat out.trc | $ANALYZE - --format perfetto | cmp a.pftrace");
    cli_expect_text(cli_shell("grep -ao step a.pftrace").out, "step\n");
}

Test(export_timeline, a_missing_temporary_folder_is_named)
{
    struct trace_builder *b = builder_create();
    uint32_t step = builder_function(b, "step");
    for (int i = 0; i < 100000; i++)
        builder_call(b, step, 10);
    cli_save(b, "out.trc");
    struct cli_result result = cli_shell("TMPDIR=gone $ANALYZE -o x.pftrace");
    cr_expect(result.status == 2);
    cli_expect_part(result.err, "cannot keep the timeline in gone: No such file or directory");
    cli_must("test ! -e x.pftrace");
}
