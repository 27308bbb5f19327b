/* Counts and times of single traces, to the nanosecond. */
#include "test/support/reader_support.h"
#include "tools/analysis/merge/reshape.h"

enum { MAIN = 1, PARSE, TOKEN, TICK = COST_UNITS_PER_TICK };

static struct trace_builder *start(struct hook_costs costs)
{
    struct trace_builder *builder = builder_create();
    builder->costs = costs;
    builder_function(builder, "main");
    builder_function(builder, "parse");
    builder_function(builder, "token");
    return builder;
}

static void add_nested_calls(struct trace_builder *builder)
{
    builder_enter(builder, MAIN);
    builder_spend(builder, 1000);
    builder_enter(builder, PARSE);
    builder_spend(builder, 200);
    builder_call(builder, TOKEN, 30);
    builder_call(builder, TOKEN, 40);
    builder_exit(builder);
    builder_call(builder, TOKEN, 50);
    builder_exit(builder);
}

Test(times, calls_and_times_by_path)
{
    struct trace_builder *builder = start((struct hook_costs){0});
    add_nested_calls(builder);
    builder_spend(builder, 5000);
    struct profile *profile = end_and_load(builder);
    expect_u64(profile->path_count, 4);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 1320);
    expect_u64(path_named(profile, "main")->exclusive.raw_ns, 1000);
    expect_u64(path_named(profile, "main/parse")->inclusive.raw_ns, 270);
    expect_u64(path_named(profile, "main/parse/token")->calls, 2);
    expect_u64(path_named(profile, "main/token")->inclusive.net_ns, 50);
    cr_expect(!path_named(profile, "main")->open);
    expect_u64(profile->threads[0].totals.raw_ns, 1320);
    expect_u64(profile->threads[0].last_path, PROFILE_NONE);
    cr_expect(profile->complete && profile->ended == ENDED_EXIT && profile->warning_count == 0);
    profile_destroy(profile);
}

/* The first call on a path takes replay's general case, and a repeated one its fast case. */
Test(times, a_fence_is_a_stall_before_each_entry_and_exit)
{
    for (int calls = 1; calls <= 3; calls++) {
        struct trace_builder *builder = start((struct hook_costs){0});
        builder_fence(builder, 10);
        builder_enter(builder, MAIN);
        for (int i = 0; i < calls; i++) {
            builder_spend(builder, 4);
            builder_call(builder, PARSE, 100);
            builder_spend(builder, 30);
            builder_call(builder, TOKEN, 1000);
        }
        builder_spend(builder, 50);
        builder_exit(builder);
        struct profile *profile = end_and_load(builder);
        expect_u64(path_named(profile, "main/parse")->exclusive.raw_ns, 100 * calls);
        expect_u64(path_named(profile, "main/parse")->exclusive.net_ns, 90 * calls);
        expect_u64(path_named(profile, "main/token")->exclusive.net_ns, 990 * calls);
        expect_u64(path_named(profile, "main")->exclusive.net_ns, 20 * calls + 40);
        expect_u64(profile->processes[0].stall_ns, 34 * calls + 10);
        profile_destroy(profile);
    }
}

Test(times, a_fence_spares_marks_waits_and_untimed_calls)
{
    struct trace_builder *builder = start((struct hook_costs){0});
    builder_fence(builder, 10);
    builder_enter(builder, MAIN);
    for (int i = 0; i < 3; i++) {
        builder_enter_untimed(builder, TOKEN);
        builder_spend(builder, 100);
        builder_exit_untimed(builder);
        builder_wait(builder, 200);
        builder_mark(builder);
    }
    builder_exit(builder);
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "main")->exclusive.net_ns, 900);
    expect_u64(path_named(profile, "main")->exclusive.waiting_ns, 600);
    expect_u64(profile->processes[0].stall_ns, 0);
    profile_destroy(profile);
}

Test(times, a_fence_lasts_across_chunks_on_its_own_thread_until_it_changes)
{
    struct trace_builder *builder = start((struct hook_costs){0});
    for (uint32_t chunk = 0; chunk < 4; chunk++) {
        builder_thread(builder, 1);
        if (chunk % 2 == 0)
            builder_fence(builder, chunk ? 0 : 10);
        builder_call(builder, PARSE, 100);
        builder_thread(builder, 2);
        builder_call(builder, TOKEN, 100);
        builder_flush(builder);
    }
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "parse")->exclusive.net_ns, 380);
    expect_u64(path_named(profile, "token")->exclusive.net_ns, 400);
    expect_u64(profile->threads[0].totals.net_ns, 380);
    profile_destroy(profile);
}

Test(times, the_process_is_described)
{
    struct trace_builder *builder = start((struct hook_costs){2 * TICK, 4 * TICK, TICK, TICK / 2});
    builder->ticks_per_us = 2000;
    builder->process.arguments = (struct span){"app\0\0-v", 7};
    builder->current->record.repairs = 3;
    builder->current->record.cpu_ns = 77;
    add_nested_calls(builder);
    builder_thread(builder, 2)->record.flags = THREAD_UNTRACED;
    builder_note(builder, "something went wrong");
    builder_note(builder, "something went wrong");
    struct profile *profile = end_and_load(builder);

    const struct profile_process *process = &profile->processes[0];
    cr_expect_str_eq(process->program, "/bin/app");
    cr_assert_eq(process->argument_count, 3);
    cr_expect_str_eq(process->arguments[1], "");
    cr_expect_str_eq(process->arguments[2], "-v");
    cr_expect(process->ticks_per_second == 2e9 && process->inner_cost_ns == 1 &&
              process->outer_cost_ns == 2 && process->cost_uncertainty_ns == 0.25);
    expect_u64(process->start_wall_ns, BUILDER_START_WALL_NS);
    expect_u64(process->duration_ns, 660);
    expect_u64(process->events, 10);
    expect_u64(process->totals.calls, 5);
    expect_u64(process->hook_ns, 15);
    expect_u64(process->repairs, 3);
    cr_assert_eq(process->thread_count, 2);
    cr_expect_str_eq(profile->threads[0].name, "main");
    expect_u64(profile->threads[0].cpu_ns, 77);
    cr_expect(!profile->threads[0].untraced && profile->threads[1].untraced);
    cr_expect(profile->warning_count == 1 && has_warning(profile, ".trc: something went wrong"));
    profile_destroy(profile);
}

Test(times, rounded_times_still_add_up)
{
    struct trace_builder *builder = start((struct hook_costs){0});
    builder->ticks_per_us = 7000;
    add_nested_calls(builder);
    builder_call(builder, TOKEN, 3);
    builder_call(builder, PARSE, 3);
    builder_thread(builder, 2);
    builder_call(builder, PARSE, 10);
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 143 + 29 + 10 + 7);
    expect_u64(profile->processes[0].totals.raw_ns, 189 + 0 + 2);
    expect_u64(profile->threads[0].totals.raw_ns, 190);
    expect_u64(profile->threads[1].totals.raw_ns, 1);
    profile_destroy(profile);
}

Test(times, ticks_of_the_os_clock_are_nanoseconds)
{
    struct trace_builder *builder = start((struct hook_costs){0});
    builder->process.clock = CLOCK_KIND_OS;
    builder->ticks_per_us = 1003;
    builder_call(builder, MAIN, 7000000000);
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 7000000000);
    profile_destroy(profile);
}

Test(times, net_time_leaves_out_the_hooks)
{
    struct trace_builder *builder = start((struct hook_costs){10 * TICK, 15 * TICK, 0, 9 * TICK});
    add_nested_calls(builder);
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "main/parse/token")->exclusive.net_ns, 70 - 2 * 10);
    expect_u64(path_named(profile, "main/parse")->exclusive.net_ns, 200 - 10 - 2 * 15);
    expect_u64(path_named(profile, "main")->exclusive.net_ns, 1000 - 10 - 2 * 15);
    expect_u64(path_named(profile, "main")->inclusive.net_ns, 1320 - 5 * 10 - 4 * 15);
    expect_u64(profile->threads[0].totals.net_ns, 1320 - 5 * 10 - 4 * 15);
    expect_u64(path_named(profile, "main/parse/token")->exclusive.margins.above_ns, 2 * 9);
    expect_u64(path_named(profile, "main")->exclusive.margins.above_ns, 3 * 9);
    expect_u64(path_named(profile, "main")->inclusive.margins.above_ns, 5 * 9);
    profile_destroy(profile);
}

Test(times, a_negative_remainder_goes_to_the_caller)
{
    struct trace_builder *builder =
        start((struct hook_costs){.inner = 45 * TICK, .uncertainty = 14 * TICK});
    add_nested_calls(builder);
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "main/parse/token")->exclusive.net_ns, 0);
    expect_u64(path_named(profile, "main/parse")->inclusive.net_ns, 270 - 3 * 45);
    expect_u64(path_named(profile, "main/parse")->exclusive.margins.above_ns, 3 * 14 + 2 * 45 - 70);
    expect_u64(path_named(profile, "main")->inclusive.net_ns, 1320 - 5 * 45);
    profile_destroy(profile);
}

Test(times, costs_beyond_all_running_time_leave_the_waiting)
{
    struct trace_builder *builder = start((struct hook_costs){.inner = 500 * TICK});
    builder_enter(builder, MAIN);
    builder_wait(builder, 9000);
    builder_call(builder, TOKEN, 10);
    builder_exit(builder);
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "main")->inclusive.net_ns, 9000);
    expect_u64(profile->threads[0].totals.net_ns, 9000);
    profile_destroy(profile);
}

Test(times, a_thread_agrees_with_its_paths_when_costs_are_too_high)
{
    struct trace_builder *builder = start((struct hook_costs){.inner = 500 * TICK});
    builder_enter(builder, MAIN);
    builder_call(builder, PARSE, 1200);
    builder_call(builder, TOKEN, 10);
    builder_exit(builder);
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "main")->inclusive.net_ns, 700);
    expect_u64(profile->threads[0].totals.net_ns, 700);
    expect_u64(profile->processes[0].hook_ns, 510);
    profile_destroy(profile);
}

Test(times, costs_are_weighted_by_events)
{
    struct trace_builder *builder = start((struct hook_costs){.inner = 10 * TICK});
    builder_call(builder, MAIN, 100);
    builder_flush(builder);
    builder->costs.inner = 0;
    builder_call(builder, MAIN, 100);
    builder_flush(builder);
    builder->costs.inner = 30 * TICK;
    for (int i = 0; i < 3; i++)
        builder_call(builder, MAIN, 100);
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "main")->exclusive.net_ns, 5 * (100 - 25));
    profile_destroy(profile);
}

Test(times, stalls_and_waits)
{
    struct trace_builder *builder = start((struct hook_costs){0});
    builder_enter(builder, MAIN);
    builder_stall(builder, 700);
    builder_spend(builder, 5);
    builder_enter(builder, PARSE);
    builder_wait(builder, 1000000);
    builder_spend(builder, 20);
    builder_exit(builder);
    builder_exit(builder);
    builder_wait(builder, 3000);
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "main")->exclusive.raw_ns, 705);
    expect_u64(path_named(profile, "main")->exclusive.net_ns, 5);
    expect_u64(path_named(profile, "main")->inclusive.waiting_ns, 1000000);
    expect_u64(path_named(profile, "main/parse")->exclusive.net_ns, 1000020);
    expect_u64(profile->threads[0].totals.waiting_ns, 1000000);
    expect_u64(profile->processes[0].stall_ns, 700);
    profile_destroy(profile);
}

Test(times, untimed_calls_leave_their_time_with_the_timed_caller)
{
    struct trace_builder *builder = start((struct hook_costs){10 * TICK, 20 * TICK, 3 * TICK, 0});
    builder_enter(builder, MAIN);
    builder_call(builder, PARSE, 100);
    for (int i = 0; i < 4; i++) {
        builder_enter_untimed(builder, PARSE);
        builder_spend(builder, 200);
        builder_call(builder, TOKEN, 50);
        builder_exit_untimed(builder);
    }
    builder_exit(builder);
    struct profile *profile = end_and_load(builder);
    const struct profile_path *parse = path_named(profile, "main/parse");
    expect_u64(parse->calls, 5);
    expect_u64(parse->untimed_calls, 4);
    expect_u64(parse->exclusive.raw_ns, 100);
    expect_u64(parse->inclusive.raw_ns, 300);
    expect_u64(path_named(profile, "main")->exclusive.raw_ns, 800);
    expect_u64(path_named(profile, "main")->exclusive.net_ns, 800 - 10 - 5 * 20 - 4 * 3);
    profile_destroy(profile);
}

Test(times, a_suspended_fiber_collects_nothing)
{
    struct trace_builder *builder = start((struct hook_costs){0});
    builder_enter(builder, MAIN);
    builder_spend(builder, 10);
    builder_switch(builder, 1);
    builder_enter(builder, PARSE);
    builder_spend(builder, 200);
    builder_switch(builder, 0);
    builder_resume(builder, MAIN, false);
    builder_spend(builder, 3000);
    builder_exit(builder);
    struct profile *profile = end_and_load(builder);
    expect_u64(path_named(profile, "main")->calls, 1);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 3010);
    expect_u64(path_named(profile, "parse")->inclusive.raw_ns, 200);
    profile_destroy(profile);
}

Test(times, open_calls_last_until_the_end_unless_their_thread_ended)
{
    struct trace_builder *builder = start((struct hook_costs){0});
    builder_call(builder, MAIN, 5000);
    builder_thread(builder, 2);
    builder_enter(builder, PARSE);
    builder_spend(builder, 100);
    builder_enter(builder, TOKEN);
    builder_thread(builder, 3)->record.flags = THREAD_ENDED;
    builder_enter(builder, TOKEN);
    struct profile *profile = end_and_load(builder);
    const struct profile_path *top = path_named(profile, "parse/token");
    expect_u64(top->inclusive.raw_ns, 4900);
    expect_u64(profile->threads[1].totals.raw_ns, 5000);
    cr_expect(top->open && path_named(profile, "parse")->open &&
              !path_named(profile, "main")->open);
    cr_expect(is_path(profile, profile->threads[1].last_path, top));
    expect_u64(path_named(profile, "token")->inclusive.raw_ns, 0);
    profile_destroy(profile);
}

Test(removal, time_stays_with_the_caller_and_equal_paths_merge)
{
    struct trace_builder *builder = start((struct hook_costs){0});
    add_nested_calls(builder);
    builder_enter(builder, MAIN);
    builder_enter(builder, PARSE);
    struct profile *profile = end_and_load(builder);
    cr_assert(profile_remove_functions(profile, (bool[]){false, true, false}));
    check_profile(profile);
    expect_u64(profile->path_count, 2);
    expect_u64(path_named(profile, "main")->exclusive.raw_ns, 1200);
    expect_u64(path_named(profile, "main/token")->calls, 3);
    expect_u64(path_named(profile, "main/token")->inclusive.raw_ns, 120);
    cr_expect(is_path(profile, profile->threads[0].last_path, path_named(profile, "main")));

    cr_assert(profile_remove_functions(profile, (bool[]){true, false, false}));
    check_profile(profile);
    expect_u64(profile->path_count, 1);
    expect_u64(path_named(profile, "token")->inclusive.raw_ns, 120);
    expect_u64(profile->threads[0].last_path, PROFILE_NONE);

    cr_assert(profile_remove_functions(profile, (bool[]){true, true, true}));
    expect_u64(profile->path_count, 0);
    profile_destroy(profile);
}
