/* Summaries, rings and snapshots: a run of any length in a bounded size. */
#include "test/scenarios/harness/scenario.h"

#include <signal.h>
#include <sys/stat.h>

SCENARIO_SUITE(bounded);

/* Untimed calls compress too well to fill a journal or a file. */
#define FILLING "TRACE_TINY=time "

enum { BRANCHES = 45, LEAVES = 45 * 44 / 2, CALLS = 1 + BRANCHES + LEAVES };

static long long file_bytes(const char *path)
{
    struct stat status;
    require(stat(path, &status) == 0, "%s is missing", path);
    return status.st_size;
}

static void verify_rounds(const char *file, long long rounds, const char *ended)
{
    verify(file, text("path main 1\npath main;all_rounds 1\npath main;all_rounds;last_call 1\n"
                      "path main;all_rounds;one_round %lld\n"
                      "path main;all_rounds;one_round;branch %lld\n"
                      "path main;all_rounds;one_round;branch;leaf %lld\nended %s",
                      rounds, rounds * BRANCHES, rounds * LEAVES, ended));
}

Test(bounded, a_summary_does_not_grow_with_the_run)
{
    build("bounded/rounds.c", "");
    expect_quiet(run("TRACE_MODE=summary ./program 300"));
    verify_rounds("out.trc", 300, "exit");
    long long short_bytes = file_bytes("out.trc");
    expect_quiet(run("TRACE_MODE=summary ./program 3000"));
    verify_rounds("out.trc", 3000, "exit");
    expect(file_bytes("out.trc") < short_bytes + 64 && !file_exists("out.trc.live"),
           "%lld bytes, after %lld", file_bytes("out.trc"), short_bytes);
    const json_t *leaf = report_row(report("out.trc --percentiles"), "function", "leaf");
    expect(member_integer(leaf, "min_ns") <= member_integer(leaf, "p50_ns") &&
               member_integer(leaf, "p50_ns") < member_integer(leaf, "max_ns"),
           "%s", json_text(leaf));
}

Test(bounded, a_summary_is_exact_after_sigkill_between_checkpoints)
{
    build("bounded/rounds.c", "");
    expect(run(FILLING "TRACE_MODE=summary ./program 3000 kill").status == -SIGKILL, "it survived");
    verify_rounds("out.trc", 3000, "abrupt");

    run_ok("rm out.trc.live");
    const json_t *alone = report("out.trc");
    expect(!member_boolean(alone, "complete") && report_total(alone, "one_round", "calls") > 0,
           "the file alone should have a checkpoint: %s", json_text(alone));
}

Test(bounded, a_summary_and_a_flight_recorder_go_through_a_pipe)
{
    build("bounded/rounds.c", "");
    run_ok("mkfifo pipe");
    const char *modes[] = {"summary", "ring"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        expect_quiet(
            run("cat pipe >copy.trc & TRACE_MODE=%s TRACE_OUT=pipe ./program 100; wait", modes[i]));
        verify_rounds("copy.trc", 100, "exit");
    }
}

Test(bounded, threads_that_came_and_went_share_rows)
{
    build("bounded/thread_churn.c", "");
    expect_quiet(run("TRACE_MODE=summary ./program 3000"));
    verify("out.trc", "calls serve 3000");
    const json_t *threads = member(report("out.trc --by-thread"), "rows");
    long long calls = 0;
    for (size_t i = 0; i < json_array_size(threads); i++)
        calls += member_integer(json_array_get(threads, i), "calls");
    expect(calls == 3001 && json_array_size(threads) < 700 && file_bytes("out.trc") < 70000,
           "%lld calls in %zu rows and %lld bytes", calls, json_array_size(threads),
           file_bytes("out.trc"));
}

static void expect_folded(const char *settings)
{
    struct outcome outcome = run("TRACE_MODE=summary %s ./program", settings);
    struct directives directives = {0};
    directives_add(&directives,
                   "calls left 12285\ncalls right 12285\ncalls leaf 12289\ncalls late 1");
    expect(!*directives_extract(&directives, outcome.err), "on stderr:\n%s", outcome.err);
    verify_directives("out.trc", &directives);

    const json_t *by_path = report("out.trc --by-path");
    const json_t *by_function = report("out.trc --percentiles");
    long long calls = 0;
    for (size_t i = 0; i < json_array_size(member(by_path, "rows")); i++)
        calls += member_integer(json_array_get(member(by_path, "rows"), i), "calls");
    expect(calls == 2 * 12285 + 12289 + 2 && report_row(by_path, "function", "(more paths)") &&
               json_array_size(member(by_path, "rows")) <= 2 * 50 + 1,
           "%lld calls in %zu rows", calls, json_array_size(member(by_path, "rows")));
    /* Recursion counted twice would pass the whole, and a lost subtree would fall short of it. */
    long long below_ns = report_total(by_function, "main", "inclusive_ns") -
                         report_total(by_function, "main", "exclusive_ns") -
                         report_total(by_function, "late", "inclusive_ns");
    long long left_ns = report_total(by_function, "left", "inclusive_ns");
    long long right_ns = report_total(by_function, "right", "inclusive_ns");
    expect(left_ns <= below_ns + 100 && right_ns <= below_ns + 100 &&
               left_ns + right_ns + 100 >= below_ns,
           "left has %lld ns and right %lld, of %lld", left_ns, right_ns, below_ns);
    expect(report_total(by_function, "late", "p50_ns") >= 19000000, "%s", json_text(by_function));

    /* The range of a path that stays allows for the calls that were folded below it. */
    long long above_ns = report_total(by_function, "main", "inclusive_high_ns") -
                         report_total(by_function, "main", "inclusive_net_ns");
    long long hook_ns =
        member_integer(json_array_get(member(report("out.trc --info"), "rows"), 0), "hook_ns");
    expect(above_ns >= hook_ns / 20, "a margin of %lld ns, of %lld in hooks", above_ns, hook_ns);
}

Test(bounded, paths_past_the_limit_fold_and_functions_stay_exact)
{
    build("bounded/many_paths.c", "");
    expect_folded("TRACE_MAX_PATHS=50");
    expect_folded("TRACE_MAX_PATHS=1");
}

Test(bounded, events_go_on_as_a_summary_at_the_size_limit)
{
    build("bounded/rounds.c", "");
    const char *endings[][2] = {{"", "exit"}, {"kill", "abrupt"}};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        run("TRACE_MAX_SIZE=400K ./program 5000 %s", endings[i][0]);
        verify_rounds("out.trc", 5000, endings[i][1]);
        expect(file_bytes("out.trc") <= 400 << 10, "%lld bytes", file_bytes("out.trc"));
    }
}

Test(bounded, a_snapshot_has_all_so_far_in_every_mode)
{
    build("bounded/rounds.c", "");
    const char *settings[] = {"", "TRACE_MODE=summary", "TRACE_MODE=ring", "TRACE_MAX_SIZE=200K"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        expect_quiet(run("%s ./program 1000 snapshot", settings[i]));
        const json_t *middle = report("middle.trc");
        expect(report_total(middle, "leaf", "calls") == 1000LL * LEAVES &&
                   member_integer(middle, "lost_events") == 0 &&
                   text_has(member_string(middle, "ended"), "running"),
               "%s: %s", settings[i], json_text(middle));
        verify("out.trc", "calls one_round 1001\nended exit");
    }
}

Test(bounded, snapshots_and_moves_answer_with_errno_values)
{
    build("bounded/files.c", "");
    expect_quiet(run("./program"));
    expect(report_total(report("out.*.snapshot-1.trc"), "step", "calls") == 1, "the first differs");
    expect(report_total(report("elsewhere/second.trc"), "step", "calls") == 2,
           "the second differs");
    verify("elsewhere/moved.trc", "calls step 3\nended abrupt");
    expect(file_count("out.trc*") == 0 && file_count("*.part") == 0, "files were left behind");
}

static void expect_end_of_run(const char *file, long long rounds)
{
    const json_t *document = report("%s --by-path", file);
    const json_t *rows = member(document, "rows");
    const char *names[] = {"main", "all_rounds", "one_round", "branch", "leaf"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *row = report_row(document, "function", names[i]);
        const json_t *parent = i ? report_row(document, "function", names[i - 1]) : NULL;
        require(row, "%s is missing from %s", names[i], json_text(rows));
        expect(parent ? json_equal(member(row, "parent"), member(parent, "id"))
                      : json_is_null(member(row, "parent")),
               "%s has the wrong parent in %s", names[i], json_text(rows));
    }
    long long kept = report_total(document, "one_round", "calls");
    expect(json_array_size(rows) == COUNT_OF(names) + 1 && kept > 0 && kept < rounds &&
               report_total(document, "last_call", "calls") == 1 &&
               report_total(document, "main", "calls") == 0 &&
               !member_boolean(document, "complete") &&
               member_integer(document, "lost_events") > 0 &&
               member_integer(document, "lost_events") <= 2 * (rounds - kept) * CALLS + 4,
           "%s", json_text(document));
}

Test(bounded, a_flight_recorder_has_the_latest_calls_with_their_stack)
{
    build("bounded/rounds.c", "");
    expect_quiet(run(FILLING "TRACE_MODE=ring TRACE_RING_SIZE=512K ./program 10000"));
    expect_end_of_run("out.trc", 10000);
    expect(file_bytes("out.trc") < 520 << 10, "%lld bytes", file_bytes("out.trc"));
    run(FILLING "TRACE_MODE=ring TRACE_RING_SIZE=512K ./program 10000 kill");
    expect_end_of_run("out.trc", 10000);
    expect_quiet(
        run("rm out.*; " FILLING "TRACE_MODE=ring TRACE_RING_SIZE=512K ./program 10000 snapshot"));
    expect_end_of_run("middle.trc", 10000);
}

Test(bounded, a_flight_recorder_grows_if_it_cannot_hold_the_stacks)
{
    build("bounded/crowd.c", "");
    run(FILLING "TRACE_MODE=ring TRACE_RING_SIZE=64K ./program");
    const json_t *document = report("out.trc");
    const char *warnings = report_warnings(document);
    expect(report_row(document, "function", "waiter") &&
               report_total(document, "leaf", "calls") > 0 && text_has(warnings, "too small") &&
               !text_has(warnings, "are missing"),
           "%s", json_text(document));
}

Test(bounded, a_flight_recorder_makes_do_with_the_room_that_it_gets)
{
    build("bounded/rounds.c", "");
    expect_one_line(run("ulimit -f 700; " FILLING "TRACE_MODE=ring ./program 10000"),
                    "TRACE_RING_SIZE");
    expect_end_of_run("out.trc", 10000);
}

Test(bounded, a_flight_recorder_stays_in_the_live_file_if_the_trace_cannot_take_it)
{
    build("bounded/rounds.c", "");
    expect_one_line(run(FILLING "TRACE_MODE=ring TRACE_RING_SIZE=512K ./program 10000 cramped"),
                    "size limit");
    const json_t *document = report("out.trc");
    expect(report_total(document, "last_call", "calls") == 1, "%s", json_text(document));
}

Test(bounded, a_trigger_catches_a_slow_call_on_a_quiet_server_once)
{
    build("bounded/slow_call.c", "");
    struct outcome outcome = run("TRACE_MODE=ring TRACE_TRIGGER='handle_order>250ms' "
                                 "TRACE_TRIGGER_INTERVAL=1h TRACE_TINY=count ./program");
    expect_one_line(outcome, "handle_order");
    require(file_count("out.*.snapshot-*.trc") == 1, "there should be one snapshot");
    const json_t *caught = report("out.*.snapshot-1.trc");
    expect(report_total(caught, "lead_up", "calls") == 1 &&
               report_total(caught, "stall", "inclusive_ns") > 250000000 &&
               report_total(caught, "idle", "waiting_ns") > 0,
           "%s", json_text(caught));
    expect(text_has(json_text(report("out.*.snapshot-1.trc --by-thread")), "renamed"),
           "a thread has its old name");
    expect(text_has(report_warnings(report("out.trc")), "got no snapshot"),
           "the second went unsaid");
}

Test(bounded, a_trigger_names_a_function_that_has_no_symbol)
{
    build("bounded/slow_call.c", "");
    run_ok("strip program");
    expect_one_line(run("TRACE_MODE=ring TRACE_TRIGGER='program+*>250ms' "
                        "TRACE_TRIGGER_INTERVAL=1h ./program"),
                    "trace: program+0x");
}

Test(bounded, a_trigger_catches_a_call_that_hangs)
{
    build("bounded/slow_call.c", "");
    expect_one_line(run("TRACE_MODE=ring TRACE_TRIGGER='lead_up>1h;handle_*>400ms' ./program hang"),
                    "has not returned");
    const json_t *stacks = report("out.*.snapshot-1.trc --stacks");
    expect(text_has(json_text(stacks), "[\"main\", \"handle_order\", \"stall\"]"), "%s",
           json_text(stacks));
}

Test(bounded, a_call_that_hangs_while_triggers_rest_is_caught_afterwards)
{
    build("bounded/late_hang.c", "");
    struct outcome outcome = run_ok(
        "TRACE_MODE=ring TRACE_TRIGGER='handle_order>10ms' TRACE_TRIGGER_INTERVAL=1s ./program");
    const char *warnings = report_warnings(report("out.trc"));
    expect(text_has(outcome.err, "has not returned") && !text_has(warnings, "got no snapshot"),
           "%s%s", outcome.err, warnings);
}

/* The program ends with a call of handle_work, which is slow by any measure. The triggers would
 * still be resting by then if an earlier call had fired one. */
#define HELD_UP "TRACE_MODE=ring TRACE_TRIGGER_INTERVAL=1h "

Test(bounded, a_trigger_on_running_time_ignores_waiting)
{
    build("bounded/held_up.c", "");
    expect_one_line(run(HELD_UP "TRACE_TRIGGER='handle_*>100ms running' ./program sleep"),
                    "handle_work ");
}

Test(bounded, a_trigger_on_running_time_catches_a_call_that_spins)
{
    build("bounded/held_up.c", "");
    expect_one_line(run(HELD_UP "TRACE_TRIGGER='handle_*>100ms running' ./program spin"),
                    "handle_spin has not returned after running for");
}

Test(bounded, a_stall_fires_no_trigger)
{
    build("bounded/held_up.c", "");
    expect_one_line(
        run(HELD_UP "TRACE_TRIGGER='handle_stall>1500ms;handle_work>100ms' ./program stall"),
        "handle_work ");
}

Test(bounded, bad_settings_are_named)
{
    build("bounded/rounds.c", "");
    const char *settings[] = {
        "TRACE_MAX_SIZE=big",     "TRACE_RING_SIZE=1K",     "TRACE_MAX_PATHS=0",
        "TRACE_MAX_PATHS=1e3",    "TRACE_TRIGGER=leaf",     "TRACE_TRIGGER='leaf>1s'",
        "TRACE_WRITER_CPUS=2-1",  "TRACE_WRITER_CPUS=1023", "TRACE_WRITER_CPUS=0,",
        "TRACE_PAUSED=sometimes", "TRACE_BACKLOG=lose",
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        expect_one_line(run("%s ./program 1", settings[i]), text_split(settings[i], "=")[0]);
        verify_rounds("out.trc", 1, "exit");
    }
    expect_one_line(run("TRACE_MODE=ring TRACE_TRIGGER='laef>1s' ./program 1"), "laef");
}

Test(bounded, calls_that_are_open_in_a_parked_fiber_have_no_duration)
{
    build("pausing/fiber.c", "");
    expect_quiet(run("TRACE_MODE=summary ./program"));
    const json_t *document = report("out.trc --percentiles");
    const json_t *row = report_row(document, "function", "last_request");
    expect(json_is_null(member(row, "max_ns")) &&
               member_integer(row, "calls_without_duration") == 1,
           "%s", json_text(document));
}

Test(bounded, folded_calls_do_not_count_as_outermost)
{
    build("context/labels.c", "");
    run_ok("TRACE_MODE=summary TRACE_MAX_PATHS=1 ./program");
    const json_t *row =
        json_array_get(json_object_get(report("out.trc --by-label type"), "rows"), 0);
    expect(member_boolean(row, "lower_bound") && member_integer(row, "outermost_calls") == 0, "%s",
           json_text(row));
}
