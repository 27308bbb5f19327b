/* Reports must not depend on how many threads read a trace, nor on which calls the workers leave
 * out of their digests. */
#include <stdio.h>
#include <stdlib.h>

#include "core/base/array.h"
#include "test/support/call_list.h"
#include "test/support/cli_harness.h"
#include "test/support/reader_support.h"
#include "tools/analysis/cursor/slices.h"
#include "tools/analysis/replay/digest/call_limits.h"

CLI_SUITE(reader_cores);

/* There are more timed calls than a timeline draws, and so many paths that it has the fewest steps.
 */
enum { PLAYERS = 3, EVENTS = 150000, EVENTS_PER_CHUNK = 1500, MOST_DEPTH = 7, LETTERS = 8 };

enum { CPU_NS = 1000003 };

struct player {
    uint32_t depth;
    bool is_untimed[MOST_DEPTH];
};

static void add_rare_event(struct trace_builder *builder, struct player *player, uint64_t *seed)
{
    uint64_t thread = builder->current->record.id;
    switch (random_below(seed, 150)) {
    case 0:
        builder_wait_as(builder, 4 + 4 * random_below(seed, 3000), WAIT_BLOCKED);
        break;
    case 1:
        builder_use_labels(builder, (uint32_t)random_below(seed, 3));
        break;
    case 2:
        builder_spend(builder, random_below(seed, 3 * (uint64_t)SLOW_UNTIMED_TICKS));
        builder_mark(builder);
        break;
    case 3:
        if (random_below(seed, 8))
            break;
        builder_suspend(builder);
        builder_spend(builder, 500);
        builder_switch(builder, random_below(seed, 2) * thread);
        builder_gap(builder, 0);
        player->depth = 0;
        break;
    case 7:
        if (random_below(seed, 8) == 0)
            builder_fence(builder, random_below(seed, 2) * 20);
        break;
    case 4:
    case 5:
    case 6:
        builder_stall(builder, 1 + random_below(seed, 2000));
        break;
    default:
        break;
    }
}

static void add_entry_or_exit(struct trace_builder *builder, struct player *player, uint64_t *seed)
{
    bool is_entry = random_below(seed, MOST_DEPTH) >= player->depth;
    if (is_entry)
        player->is_untimed[player->depth++] = random_below(seed, 4) == 0;
    bool is_untimed = player->is_untimed[is_entry ? player->depth - 1 : --player->depth];
    uint32_t function = 1 + (uint32_t)random_below(seed, LETTERS);
    if (!is_untimed)
        builder_spend(builder, random_below(seed, random_below(seed, 10) ? 40 : 900));
    if (is_entry)
        (is_untimed ? builder_enter_untimed : builder_enter)(builder, function);
    else
        (is_untimed ? builder_exit_untimed : builder_exit)(builder);
}

static void save_random_trace(const char *name, uint32_t events, uint64_t seed)
{
    struct trace_builder *builder = cli_letters();
    builder_labels(builder, (const char *[]){"kind", "big", NULL});
    builder_labels(builder, (const char *[]){"kind", "small", NULL});
    struct player players[PLAYERS] = {0};
    builder->process.trace_id = builder->process.pid = seed;
    for (uint32_t i = 0, thread = 0; i < events; i++) {
        if (i % EVENTS_PER_CHUNK == 0) {
            builder->costs = (struct hook_costs){256 + i % 700, 300, 64, 50};
            builder_flush(builder);
        }
        if (i % 400 == 0) {
            thread = (uint32_t)random_below(&seed, PLAYERS);
            builder_thread(builder, thread + 1);
        }
        add_rare_event(builder, &players[thread], &seed);
        add_entry_or_exit(builder, &players[thread], &seed);
    }
    /* Too little CPU time makes the analyzer share out waits among the paths. */
    builder_thread(builder, 1)->record.accounted_ns = CPU_NS;
    cli_save(builder, name);
}

Test(reader_cores, reports_are_the_same_on_any_number_of_threads)
{
    static const char *const REPORTS[] = {
        "--percentiles --format json",
        "--by-path --percentiles --format csv",
        "--percentiles --from 1ms --to 4ms --label kind=big --format csv",
        "--slowest 'a;b' --running --top 3 --format json",
        "--calls --from 2ms --to 3ms --format csv",
        "--format perfetto --min-time 2us",
        "--format html",
        "--format html --focus c --exclude d",
    };
    save_random_trace("out.trc", EVENTS / 8, 7);
    for (size_t i = 0; i < COUNT_OF(REPORTS); i++)
        cli_must(cli_text("for n in 1 7; do $ANALYZE %s --jobs $n >$n 2>&1 || exit; done; cmp 1 7",
                          REPORTS[i]));
    /* A focus needs durations by path, and otherwise they are kept by function. */
    cli_must("$ANALYZE --percentiles -o a.csv && $ANALYZE --percentiles --focus '*' -o b.csv && "
             "cmp a.csv b.csv");
    cli_expect_error("--jobs 0", "--jobs takes a number of threads from 1 to 4096, not '0'");
}

/* The full listing skips no call. An untimed one has no duration by which to choose it there. */
Test(reader_cores, calls_that_are_too_short_or_too_deep_still_count_for_their_callers)
{
    static const struct {
        const char *selection, *limit, *rows;
    } CASES[] = {
        {"", "--min-time 300ns", "$c[\"inclusive_ns\"] >= 300"},
        {"--exclude 'b;c' --from 100us", "--min-time 900ns", "$c[\"inclusive_ns\"] >= 900"},
        {"--label kind=big", "--depth 3", "$c[\"depth\"] <= 3"},
        {"--exclude b", "--depth 2", "$c[\"depth\"] <= 2"},
    };
    save_random_trace("out.trc", EVENTS / 8, 7);
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        cli_must(cli_text(
            "rows() { $ANALYZE --calls --format csv %s $1 | awk -F, 'NR == 1 { while (++i <= NF) "
            "c[$i] = i }"
            " $c[\"inclusive_ns\"] != \"\" && %s'; }; rows >all && rows '%s --jobs 3' >some && "
            "cmp all some && test $(wc -l <all) -gt 300",
            CASES[i].selection, CASES[i].rows, CASES[i].limit));
}

static void save_random_traces(uint32_t count, uint32_t events)
{
    cli_must("mkdir all");
    for (uint32_t i = 1; i <= count; i++)
        save_random_trace(cli_text("all/%u.trc", i), events / (1 + i % 3), i);
}

Test(reader_cores, a_folder_gives_the_same_reports_and_warnings_on_any_number_of_threads)
{
    static const char *const REPORTS[] = {
        "--by-path --percentiles --format json",
        "--by-thread --from 100us --label kind=big",
        "--slowest a --format json",
        "--calls --depth 2 --format csv",
        "--format perfetto",
        "--format html",
    };
    save_random_traces(9, 4 * EVENTS_PER_CHUNK);
    cli_must("cp all/2.trc all/5b.trc && echo text >all/6b.trc && truncate -s -9 all/4.trc");
    for (size_t i = 0; i < COUNT_OF(REPORTS); i++)
        cli_must(cli_text("for n in 1 4; do $ANALYZE all %s --jobs $n >$n 2>&1 || exit; done; "
                          "cmp 1 4",
                          REPORTS[i]));
    cli_must("$ANALYZE all 2>&1 | grep -q '6b.trc.*left out'");
}

static bool is_same_call(const struct profile_span *a, const struct profile_span *b)
{
    return a->thread == b->thread && a->function == b->function && a->labels == b->labels &&
           a->start_ns == b->start_ns && a->end_ns == b->end_ns &&
           a->inclusive_ns == b->inclusive_ns && a->stall_ns == b->stall_ns &&
           a->waiting_ns == b->waiting_ns && a->has_start == b->has_start &&
           a->has_end == b->has_end;
}

static bool is_slow_call(const struct profile_span *step)
{
    return !step->is_untimed || (step->has_start && step->has_end &&
                                 step->inclusive_ns >= SLOW_UNTIMED_TICKS + step->stall_ns);
}

/* Without a limit, steps never pass through replay's fast loop, so they show what it must give. */
Test(reader_cores, long_calls_and_durations_are_those_of_the_single_steps)
{
    enum { MIN_NS = 1500 };
    save_random_trace("out.trc", EVENTS, 7);
    struct profile *profile =
        load_with(&(const char *){"out.trc"}, 1,
                  (struct profile_options){.workers = 5, .durations = true, .for_cursor = true});
    expect_u64(profile->threads[0].totals.net_ns - profile->threads[0].totals.waiting_ns, CPU_NS);
    size_t step_count, count, next = 0;
    struct profile_span *steps = take_spans(event_cursor_open_steps(profile, 0, 0), &step_count);
    struct profile_span *spans = take_spans(event_cursor_open(profile, NULL, MIN_NS), &count);
    struct histogram expected = {0}, found = {0};
    for (const struct profile_span *step = steps; step < steps + step_count; step++) {
        if (step->kind != SPAN_CALL || !is_slow_call(step))
            continue;
        if (step->has_start && step->has_end)
            histogram_add(&expected, step->inclusive_ns);
        if (step->inclusive_ns < MIN_NS)
            continue;
        while (next < count && spans[next].kind != SPAN_CALL)
            next++;
        cr_assert(next < count && is_same_call(step, &spans[next++]), "step %td", step - steps);
    }
    for (size_t i = 0; i < profile->path_count; i++)
        histogram_merge(&found, &PATH_AT(profile, i)->durations);
    struct buffer written[2] = {0};
    histogram_write(&expected, &written[0]);
    histogram_write(&found, &written[1]);
    cr_expect(histogram_count(&found) > LONGEST_CALLS && next > 1000);
    cr_expect(span_equal(buffer_span(&written[0]), buffer_span(&written[1])));
    buffer_deinit(&written[0]);
    buffer_deinit(&written[1]);
    histogram_deinit(&expected);
    histogram_deinit(&found);
    free(steps);
    free(spans);
    profile_destroy(profile);
}

/* What a timeline gets, as sums that do not depend on the order. */
struct timeline_sums {
    uint64_t slices, longest, slowest[LETTERS][SLOWEST_CALLS_OF_FUNCTION];
    uint64_t calls, rereadings, pauses;
};

static bool add_slice(void *context, const struct slice *slice)
{
    struct timeline_sums *sums = context;
    for (const struct slice_part *part = slice->parts; part < slice->parts + slice->count; part++)
        sums->slices += (slice->step + 1) * (uint64_t)part->node *
                        (part->calls + part->ticks + part->stall_ticks + part->stands);
    return true;
}

static void note_progress(void *context, enum progress_stage stage, uint64_t read_bytes,
                          uint64_t total_bytes)
{
    struct timeline_sums *sums = context;
    cr_assert(read_bytes <= total_bytes);
    sums->rereadings += stage == PROGRESS_REREADING;
    sums->pauses += stage == PROGRESS_PAUSED;
}

static int compare_lengths(const void *left, const void *right)
{
    const struct profile_span *a = left, *b = right;
    return (a->inclusive_ns < b->inclusive_ns) - (a->inclusive_ns > b->inclusive_ns);
}

static void add_calls(struct timeline_sums *sums, struct event_cursor *cursor)
{
    size_t count;
    struct profile_span *spans = take_spans(cursor, &count);
    qsort(spans, count, sizeof *spans, compare_lengths);
    for (const struct profile_span *call = spans; call < spans + count; call++) {
        if (call->kind != SPAN_CALL)
            continue;
        sums->longest += sums->calls++ <= LONGEST_CALLS ? call->inclusive_ns : 0;
        uint64_t ns = call->running_ns;
        for (size_t i = 0; i < SLOWEST_CALLS_OF_FUNCTION; i++) {
            uint64_t *slowest = &sums->slowest[call->function][i], earlier_ns = *slowest;
            *slowest = ns > earlier_ns ? ns : earlier_ns;
            ns = ns > earlier_ns ? earlier_ns : ns;
        }
    }
    free(spans);
}

static struct timeline_sums read_timeline(const char *name, bool is_prepared,
                                          struct timeline_sums *of_all_calls)
{
    struct timeline_sums sums = {0};
    struct profile *profile = load_with(&name, 1,
                                        (struct profile_options){.workers = 4,
                                                                 .progress = {note_progress, &sums},
                                                                 .durations = true,
                                                                 .for_cursor = true,
                                                                 .for_timeline = is_prepared});
    bool *all = malloc(profile->path_count);
    struct slice_nodes nodes;
    slice_nodes_init(&nodes, memset(all, true, profile->path_count));
    struct slicing slicing = {steps_over(0, profile->window_to_ns, MIN_STEPS), &nodes, add_slice,
                              .context = &sums};
    /* Only a second replay needs the file. */
    cr_assert(!is_prepared || rename(name, "hidden") == 0);
    add_calls(&sums, event_cursor_open_timeline(profile, &slicing));
    cr_assert(!is_prepared || rename("hidden", name) == 0);
    struct timeline_sums result = sums;
    if (of_all_calls)
        add_calls(of_all_calls, event_cursor_open(profile, all, 0));
    slice_nodes_deinit(&nodes);
    free(all);
    profile_destroy(profile);
    return result;
}

Test(reader_cores, a_timeline_gets_the_longest_calls_from_the_loading_or_from_a_second_replay)
{
    save_random_trace("out.trc", EVENTS, 7);
    struct timeline_sums all = {0};
    struct timeline_sums sums[] = {read_timeline("out.trc", true, NULL),
                                   read_timeline("out.trc", false, &all)};
    cr_expect(sums[0].rereadings > 0 && sums[1].rereadings > 0 && sums[1].pauses == 1);
    cr_expect(sums[0].slices && sums[0].slices == sums[1].slices);
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        cr_expect(sums[i].calls < all.calls);
        expect_u64(sums[i].longest, all.longest);
        cr_expect_arr_eq(sums[i].slowest, all.slowest, sizeof all.slowest);
    }
}

/* No trace has as many calls as a timeline draws, so only the calls of earlier ones set limits. */
Test(reader_cores, a_timeline_of_many_traces_gets_the_longest_calls_without_reading_all)
{
    save_random_traces(24, EVENTS / 6);
    struct timeline_sums all = {0}, sums = read_timeline("all", false, &all);
    cr_expect(sums.calls < all.calls);
    expect_u64(sums.longest, all.longest);
    cr_expect_arr_eq(sums.slowest, all.slowest, sizeof all.slowest);
}
