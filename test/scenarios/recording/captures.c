/* trace_capture_* and <trace/trace.hpp>. The programs check their own captures. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

SCENARIO_SUITE(captures);

#define CALLS "captures/calls.c"
#define THREADS "captures/threads.c"
#define GUARDS "captures/guards.cc"

#define COUNTING "counts nesting open_frames jumps"
#define CONCURRENT "at_once exited ended_by_another all_threads fibers signals forks"

static void run_cases(const char *environment, const char *cases)
{
    struct outcome outcome = run("%s ./program %s", environment, cases);
    expect(outcome.status == 0 && !*outcome.err, "with `%s`, status %d and on stderr:\n%s",
           environment, outcome.status, outcome.err);
}

static void run_in_each(const char *name, const struct variant *variants, const char *more,
                        const char *cases)
{
    struct program program = program_load(name, more);
    for (const struct variant *variant = variants; variant->name; variant++) {
        scratch_enter(variant->name);
        build_traced(&program, variant);
        run_cases(variant->environment, cases);
    }
}

Test(captures, count_and_time_with_every_hook)
{
    run_in_each(CALLS, every_hook, "", "times refusals own_time long_run " COUNTING);
}

Test(captures, refuse_names_without_optimisation_too)
{
    run_in_each(CALLS, usual_builds + 2, "", "refusals counts");
}

Test(captures, in_static_and_fixed_programs)
{
    run_in_each(CALLS, one_build, "link static", "refusals " COUNTING);
    build(CALLS, "flags -fno-pie -no-pie");
    run_cases("", "refusals counts");
}

Test(captures, leave_the_trace_as_it_is)
{
    build(CALLS, "");
    run_cases("", "nesting open_frames");
    verify("out.trc", "calls parse 6\ncalls read_token 69\ncalls descend 6");
    run_cases("TRACE_PAUSED=1", "nesting");
    verify("out.trc", "calls parse 0");
}

Test(captures, print_their_tree)
{
    build(CALLS, "");
    char *out = run_ok("./program table").out;
    size_t half = strlen(out) / 2;
    expect(memcmp(out, out + half, half) == 0, "printing and formatting differ:\n%s", out);
    const char *rows = run_ok("./program table | head -5 | cut -c 1-12,37-").out;
    expect(strcmp(rows, "     calls  function\n         2  parse\n         4    read_token\n"
                        "         1  check\n         1    read_token\n") == 0,
           "the rows are\n%s", rows);
}

Test(captures, give_their_memory_back)
{
    build(CALLS, "");
    run_cases("", "many");
}

Test(captures, refuse_what_settings_hide)
{
    for (const struct variant *variant = counting_tiny; variant->name; variant++) {
        struct program program = program_load(CALLS, "");
        scratch_enter(variant->name);
        build_traced(&program, variant);
        run_cases("TRACE_TINY=count TRACE_TINY_TIME=100us", "counted " COUNTING);
        run_cases("TRACE_TINY=skip TRACE_TINY_TIME=100us", "skipped");
        run_cases("TRACE_EXCLUDE='parse;never_called'", "excluded");
    }
}

Test(captures, do_not_begin_when_recording_has_failed)
{
    build(CALLS, "");
    expect_one_line(run("TRACE_OUT=missing/out.trc ./program unrecorded"), "missing/out.trc");
}

Test(captures, among_threads_fibers_and_processes)
{
    run_in_each(THREADS, both_compilers, "", CONCURRENT);
}

static const char *const settings[] = {
    "TRACE_MODE=off",       "TRACE_MODE=summary", "TRACE_MODE=ring", "TRACE_PAUSED=1",
    "TRACE_PAUSED=dormant", "TRACE_BACKLOG=drop", "TRACE_CLOCK=os",
};

static void run_under_every_setting(const char *name, const char *cases)
{
    build(name, "");
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        run_cases(settings[i], cases);
        expect(i > 0 || !file_count("*.trc*"), "%s left a file", settings[i]);
    }
}

Test(captures, in_every_mode)
{
    run_under_every_setting(CALLS, "times refusals long_run " COUNTING " stopping switching");
}

Test(captures, of_threads_in_every_mode)
{
    run_under_every_setting(THREADS, CONCURRENT);
}

Test(captures, follow_loaded_libraries)
{
    run_in_each("captures/plugins.c", both_compilers, "", "");
    build("captures/plugins.c", "link program-only");
    run_cases("", "");
}

Test(captures, know_cxx_names_and_hide_their_guards)
{
    run_in_each(GUARDS, usual_builds, "", "names unseen zones_and_labels");
    const char *out = run_ok("./program unseen").out;
    expect(text_has(out, "no function") && text_has(out, "::hidden\n"), "it wrote:\n%s", out);
}

Test(captures, show_zones_and_ignore_labels)
{
    build(GUARDS, "");
    const char *tree = run_ok("./program zones_and_labels").out;
    expect(text_count_lines(tree) == 5, "the tree is\n%s", tree);
    json_t *inner = report("out.trc --label request=inner");
    json_t *outer = report("out.trc --label request=outer");
    expect(report_total(inner, "geometry::draw", "calls") == 1 &&
               report_total(outer, "geometry::scale<int>", "calls") == 1,
           "a guard did not set or restore its label");
}

Test(captures, compile_to_nothing_when_disabled)
{
    struct program program = program_load(GUARDS, "flags -Wall -Wextra -Werror");
    build_untraced(&program, one_build);
    struct outcome outcome = run("./program names");
    expect(outcome.status != 0 && text_has(outcome.err, "TRACE_DISABLE"), "it said:\n%s",
           outcome.err);
}

Test(captures, in_the_googletest_example)
{
    run_ok("g++ -finstrument-functions -I" STAGE "/include " TEST_SOURCE_DIR
           "/examples/googletest/cache_test.cc " LINK_TRACE
           " -lgtest_main -lgtest -pthread -o cache_test");
    const char *out = run_ok("./cache_test").out;
    expect(text_has(out, "[  PASSED  ] 3 tests"), "it said:\n%s", out);
}
