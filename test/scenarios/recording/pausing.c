/* Recording that starts and stops, hooks that are patched out meanwhile, and events that are
 * dropped.
 */
#include "test/scenarios/harness/scenario.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

SCENARIO_SUITE(pausing);

#define WINDOWS                                                                                    \
    "path main 0\npath main;outer 0\npath main;outer;inner 0\n"                                    \
    "path main;outer;inner;repeat 1\npath main;outer;inner;repeat;leaf 10\n"                       \
    "path main;outer;repeat 1\npath main;outer;repeat;leaf 20\n"                                   \
    "path main;repeat 1\npath main;repeat;leaf 300\n"                                              \
    "path worker;await_turn;repeat 1\npath worker;await_turn;repeat;leaf 7\n"

Test(pausing, paths_are_whole_and_pauses_have_no_time)
{
    scenario("pausing/windows.c", every_hook, "environment TRACE_PAUSED=1\n" WINDOWS);
}

Test(pausing, with_filters_and_counting)
{
    scenario("pausing/windows.c", counting_tiny,
             "environment TRACE_PAUSED=1 TRACE_EXCLUDE=bystander\ncalls bystander 0\n" WINDOWS);
}

Test(pausing, in_a_flight_recorder)
{
    scenario("pausing/windows.c", one_build,
             "environment TRACE_MODE=ring TRACE_PAUSED=1\n" WINDOWS);
}

Test(pausing, a_run_that_never_records_says_so)
{
    build("bounded/rounds.c", "");
    expect_quiet(run("TRACE_PAUSED=1 ./program 10"));
    const char *warnings = report_warnings(report("out.trc"));
    expect(text_count_lines(warnings) == 1 && text_has(warnings, "paused"), "%s", warnings);
}

Test(pausing, a_kill_while_paused_adds_nothing)
{
    build("bounded/rounds.c", "");
    run("TRACE_PAUSED=1 ./program 10 kill");
    const json_t *document = report("out.trc");
    expect(json_array_size(member(document, "rows")) == 0 && member_boolean(document, "complete"),
           "%s", json_text(document));
}

Test(pausing, frames_from_before_arming_are_marked_as_missing)
{
    scenario("pausing/windows.c", every_hook,
             "environment TRACE_PAUSED=dormant\nflags -DIS_DORMANT\n"
             "path repeat 4\npath repeat;leaf 337\ncalls main 0");
    const json_t *by_path = report("out.trc --by-path");
    const json_t *missing = report_row(by_path, "function", "(missing frames)");
    require(missing, "%s", json_text(by_path));
    expect(json_equal(member(report_row(by_path, "function", "repeat"), "parent"),
                      member(missing, "id")),
           "%s", json_text(by_path));
    const json_t *process = json_array_get(member(report("out.trc --info"), "rows"), 0);
    expect(member_integer(process, "stray_exits") + member_integer(process, "repairs") == 0, "%s",
           json_text(process));
}

Test(pausing, a_fiber_does_not_get_its_frames_from_an_earlier_stretch)
{
    build("pausing/fiber.c", "");
    const char *arguments[] = {"", "announced"};
    for (size_t i = 0; i < COUNT_OF(arguments); i++) {
        expect_quiet(run("TRACE_PAUSED=dormant ./program %s", arguments[i]));
        const json_t *document = report("out.trc --by-path");
        expect(json_is_null(member(report_row(document, "function", "leaf"), "parent")) &&
                   text_has(report_warnings(document), "fibers lack"),
               "%s", json_text(document));
    }
}

Test(pausing, dormant_code_is_patched_and_restored)
{
    struct program program =
        program_load("pausing/dormant_code.c", "environment TRACE_PAUSED=dormant\nplugins 1\n"
                                               "calls leaf 3\ncalls in_plugin 3\ntraces 2");
    for (const struct variant *variant = every_hook; variant->name; variant++)
        scenario_run(&program, variant);
}

Test(pausing, dormant_without_patching_still_works)
{
    build("pausing/windows.c", "flags -DIS_DORMANT");
    expect_quiet(run("TRACE_PAUSED=dormant TRACE_PATCH=0 ./program"));
    verify("out.trc", "path repeat 4\npath repeat;leaf 337");
    expect(text_has(report_warnings(report("out.trc")), "not patched out"), "it went unsaid");
}

/* A handler may be called from anywhere, and so may anything whose caller's frame is missing. */
static void expect_possible_paths(void)
{
    static const char *const callers[][2] = {{"first", "worker"},   {"second", "first"},
                                             {"third", "second"},   {"in_handler", "handler"},
                                             {"counted", "worker"}, {"worker", ""}};
    const json_t *rows = member(report("out.trc --by-path"), "rows");
    json_t *names = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = member_string(row, "function");
        json_object_set(names, json_text(member(row, "id")), member(row, "function"));
        const char *parent =
            json_string_value(json_object_get(names, json_text(member(row, "parent"))));
        parent = parent ? parent : "";
        for (size_t k = 0; k < COUNT_OF(callers); k++)
            expect(strcmp(name, callers[k][0]) != 0 || strcmp(parent, callers[k][1]) == 0 ||
                       strcmp(parent, "(missing frames)") == 0,
                   "%s is below '%s'", name, parent);
    }
}

static void weather_storm(const char *paused, const struct variant *variants)
{
    struct program program = program_load(
        "pausing/storm.c", text("environment TRACE_PAUSED=%s\ncalls counted 2000", paused));
    for (const struct variant *variant = variants; variant->name; variant++) {
        scenario_run(&program, variant);
        expect_possible_paths();
    }
}

Test(pausing, stacks_stay_right_under_signals)
{
    weather_storm("1", every_hook);
}

Test(pausing, stacks_stay_right_while_counting)
{
    weather_storm("0", counting_tiny);
}

Test(pausing, a_handler_may_start_recording_inside_a_hook)
{
    struct program program = program_load("pausing/start_in_handler.c",
                                          "environment TRACE_PAUSED=1\ncalls counted 2000");
    for (const struct variant *variant = both_compilers; variant->name; variant++) {
        scenario_run(&program, variant);
        expect_possible_paths();
        const json_t *process = json_array_get(member(report("out.trc --info"), "rows"), 0);
        expect(member_integer(process, "stray_exits") + member_integer(process, "repairs") == 0,
               "%s", json_text(process));
    }
}

Test(pausing, that_handler_may_have_frames_of_its_own)
{
    scenario("pausing/start_in_handler.c", one_build,
             "environment TRACE_PAUSED=1\nflags -DHANDLER_HAS_FRAME\ncalls counted 2000");
    expect_possible_paths();
}

Test(pausing, arming_is_safe_under_signals)
{
    weather_storm("dormant", every_hook);
}

/* The program finishes its work before anybody reads the pipe. */
Test(pausing, drop_never_waits_and_counts_what_it_loses)
{
    build("pausing/flood.c", "");
    run_ok("mkfifo pipe");
    /* All the untimed calls may fit into a pipe of the usual size. */
    int fifo = open("pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    require(fcntl(fifo, F_SETPIPE_SZ, 4096) > 0, "cannot shrink the pipe");
    const char *settings[] = {"", "TRACE_TINY=count"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        struct process reader = process_start("exec 3<pipe; read -r _; cat <&3 >copy.trc");
        struct process program = process_start(
            text("TRACE_BACKLOG=drop TRACE_OUT=pipe TRACE_CLOCK=os %s ./program", settings[i]));
        process_await_line(&program);
        run_ok("echo >/proc/%d/fd/0", (int)reader.pid);
        expect_quiet(process_finish(program));
        expect_quiet(process_finish(reader));

        const json_t *document = report("copy.trc --by-path");
        const json_t *process = json_array_get(member(report("copy.trc --info"), "rows"), 0);
        long long lost = member_integer(document, "lost_events");
        expect(lost > 0 && !member_boolean(document, "complete") &&
                   lost + member_integer(process, "events") == 2LL * (2 * 2000001 + 2) &&
                   text_has(report_warnings(document), "dropped"),
               "%s\n%s", json_text(process), report_warnings(document));
        expect(json_array_size(member(document, "rows")) <= 8, "%s", json_text(document));
    }
    close(fifo);
}

Test(pausing, the_writer_keeps_to_its_cores)
{
    build("pausing/flood.c", "");
    const char *core =
        text_split(run_ok("grep Cpus_allowed_list /proc/self/status").out, "\t-,\n")[1];
    struct process program = process_start(text("TRACE_WRITER_CPUS=%s ./program", core));
    process_await_line(&program);
    const char *allowed =
        run_ok("grep -h Cpus_allowed_list $(grep -l trace-writer /proc/%d/task/*/status)",
               (int)program.pid)
            .out;
    expect(strcmp(allowed, text("Cpus_allowed_list:\t%s\n", core)) == 0, "%s", allowed);
    expect_quiet(process_finish(program));
}
