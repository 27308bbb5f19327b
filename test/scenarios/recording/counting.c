/* TRACE_TINY=auto, the default: tiny functions are only counted, and their hook calls are fused.
 * Counts and paths must stay exact, and a slow call must still get its time. */
#include "test/scenarios/harness/scenario.h"

#include <stdio.h>
#include <stdlib.h>

SCENARIO_SUITE(counting);

/* Without restartable sequences, the hooks commit in another way. */
#define WITHOUT_RESTARTS "GLIBC_TUNABLES=glibc.pthread.rseq=0"

static void expect_untimed(const char *function)
{
    const json_t *document = report("out.trc");
    expect(report_total(document, function, "untimed_calls") > 0, "%s was always timed", function);
}

static void counted_scenario(const char *name, const struct variant *variants, const char *more)
{
    scenario(text("counting/%s", name), variants, more);
    expect_untimed("twice");
}

#define COUNTED(test, name, variants, more)                                                        \
    Test(counting, test)                                                                           \
    {                                                                                              \
        counted_scenario(name, variants, more);                                                    \
    }

COUNTED(threads_run_while_their_code_is_fused, "threads.c", usual_builds, "")
COUNTED(with_frame_pointers, "threads.c", both_compilers, "flags -fno-omit-frame-pointer")
COUNTED(where_code_cannot_be_changed, "threads.c", one_build,
        "environment TRACE_PATCH=0 TRACE_TINY_TIME=1ms")
COUNTED(without_restartable_sequences, "threads.c", one_build,
        "environment " WITHOUT_RESTARTS " TRACE_TINY_TIME=1ms")
COUNTED(with_the_clock_of_the_system, "threads.c", one_build,
        "environment TRACE_CLOCK=os TRACE_TINY_TIME=1ms")
COUNTED(faults, "fault.c", both_compilers, "")
COUNTED(killed, "killed.c", both_compilers, "")
COUNTED(forked, "forked.c", both_compilers, "")
COUNTED(fibers, "fibers.c", both_compilers, "")
SCENARIO_ONCE(counting, signal_at_every_instruction, "counting/interrupted.c", one_build, "")
SCENARIO_ONCE(counting, signal_at_every_instruction_without_restarts, "counting/interrupted.c",
              one_build, "environment " WITHOUT_RESTARTS " TRACE_TINY_TIME=1ms")

static void verify_printed(struct outcome outcome)
{
    struct directives directives = {0};
    const char *messages = directives_extract(&directives, outcome.err);
    expect(!*messages && directives.count, "the program says: %s", outcome.err);
    verify_directives("out.trc", &directives);
}

Test(counting, code_is_fused_under_a_handler_that_has_interrupted_it)
{
    build("counting/interrupted.c", "");
    for (int steps = 1; steps < 700; steps += 83)
        verify_printed(run_ok("TRACE_TINY_TIME=1ms FUSING_AT=%d ./program", steps));
}

Test(counting, killed_with_a_flight_recorder)
{
    build("counting/killed.c", "");
    verify_printed(run("TRACE_MODE=ring TRACE_TINY_TIME=1ms exec ./program"));
    expect_untimed("twice");
}

Test(counting, excluded_functions_between_fused_ones)
{
    build("counting/killed.c", "");
    run("TRACE_EXCLUDE='one_round;nested' TRACE_TINY_TIME=1ms exec ./program");
    verify("out.trc", "path main 1\npath main;load 800000\npath main;load;twice 800000\n"
                      "path main;apart 400000\npath main;apart;twice 400000\n"
                      "path main;store 400000\npath main;store;twice 1200000\ncalls nested 0");
    expect_untimed("twice");
}

Test(counting, pauses_labels_and_captures)
{
    static const char *const settings[] = {"", "TRACE_PAUSED=1", "TRACE_PAUSED=dormant",
                                           "TRACE_MODE=summary"};
    build("counting/controlled.c", "");
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        verify("out.trc", run_ok("%s TRACE_TINY_TIME=1ms ./program", settings[i]).out);
        expect_untimed("twice");
        long long labelled = report_total(report("out.trc --label kind=marked"), "twice", "calls");
        expect(labelled == 20LL * 30 * 6, "%lld calls have the label with '%s'", labelled,
               settings[i]);
    }
}

/* Leaves a sorted line for each path and its calls in a file. */
static void list_paths(const char *setting, const char *file)
{
    run_ok("%s ./program && " ANALYZE " out.trc --by-path --format json -o paths.json", setting);
    const json_t *rows = member(json_load_file("paths.json", 0, NULL), "rows");
    const char **paths = calloc(json_array_size(rows) + 1, sizeof *paths);
    FILE *out = fopen(file, "w");
    require(paths && out, "cannot write %s", file);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *parent = paths[json_integer_value(member(row, "parent"))];
        paths[i + 1] = text("%s;%s", parent ? parent : "", member_string(row, "function"));
        if (member_integer(row, "calls"))
            fprintf(out, "%s %lld\n", paths[i + 1], member_integer(row, "calls"));
    }
    fclose(out);
    free(paths);
    run_ok("sort -o %s %s", file, file);
}

Test(counting, paths_of_ordinary_code_are_those_of_timing)
{
    for (const struct variant *variant = both_compilers; variant->name; variant++) {
        scratch_enter(variant->name);
        build_as(variant, "counting/containers.cc", "");
        list_paths("TRACE_TINY=time", "timed");
        list_paths("", "counted");
        run_ok("grep -q ';main;one_round;std::sort' timed && diff timed counted >&2");
        const json_t *info = json_array_get(member(report("out.trc --info"), "rows"), 0);
        expect(member_integer(info, "untimed_calls") > 0, "every call was timed");
    }
}

Test(counting, a_summary_has_room_for_each_path_however_it_was_timed)
{
    build("counting/deep.c", "");
    run_ok("TRACE_MODE=summary TRACE_MAX_PATHS=40 ./program");
    verify("out.trc", "calls down 6200000\npath main 1\npath main;late 1");
    const json_t *row = report_row(report("out.trc"), "function", "down");
    expect(member_integer(row, "mean_ns") < 1000000, "the mean is absurd: %s", json_text(row));
}

SCENARIO(counting, jump_that_the_runtime_does_not_see, "counting/unseen_jump.c", one_build)
COUNTED(library_is_reloaded, "reloaded.c", one_build, "")
COUNTED(library_without_a_build_id_is_replaced, "reloaded.c", one_build,
        "flags -Wl,--build-id=none")
COUNTED(at_a_fixed_address, "threads.c", one_build, "flags -fno-pie\nlibraries -no-pie")
COUNTED(hook_calls_are_redirected, "redirected.c", one_build, "")
SCENARIO(counting, hook_calls_are_removed, "counting/removed.c", both_compilers)

Test(counting, slow_once)
{
    static const char *const functions[] = {
        "sleeps",        "spins",         "calls",     "sleeps_inlined",
        "spins_inlined", "calls_inlined", "delegates", "delegates_inlined"};
    scenario("counting/slow_once.c", one_build, "");
    const json_t *slowest = report("out.trc --slowest 'sleeps*;spins*;calls*;delegates*' --top 8");
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        expect(report_total(slowest, functions[i], "duration_ns") > 150000000,
               "the slow call of %s is not listed: %s", functions[i], json_text(slowest));
}

COUNTED(work_of_the_caller_stays_with_it, "innocent.c", both_compilers, "")
SCENARIO(counting, function_that_grows_slow_is_timed_again, "counting/grows_slow.c", one_build)

Test(counting, recursive_function_keeps_its_time)
{
    static const char *const settings[] = {"", "TRACE_TINY=skip"};
    build("counting/recursive.c", "");
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        run_ok("%s ./program", settings[i]);
        verify("out.trc", "calls fibonacci 5385074");
        const json_t *document = report("out.trc");
        expect(report_total(document, "fibonacci", "inclusive_ns") >
                   report_total(document, "main", "inclusive_ns") / 2,
               "its time is with its caller with '%s'", settings[i]);
    }
}
