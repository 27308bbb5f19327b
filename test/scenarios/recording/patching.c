/* Functions that are excluded, or skipped as tiny, lose their hook calls while threads run them. */
#include "test/scenarios/harness/scenario.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SCENARIO_SUITE(patching);

/* What filters/patched.c prints. */
struct sites {
    long calls, jumps, rounds;
};

static struct sites run_patched(const char *environment, const char *argument)
{
    char *rest = run_ok("%s ./program %s", environment, argument).out;
    struct sites sites;
    sites.calls = strtol(rest, &rest, 10);
    sites.jumps = strtol(rest, &rest, 10);
    sites.rounds = strtol(rest, &rest, 10);
    return sites;
}

/* A run that changes no code shows that the program can see the sites at all. */
static void build_and_find_sites(const struct variant *variant)
{
    struct program program = program_load("filters/patched.c", "");
    scratch_enter(variant->name);
    build_traced(&program, variant);
    struct sites sites = run_patched("TRACE_TINY=time", "");
    require(sites.calls + sites.jumps == 4, "%ld calls and %ld jumps in two functions", sites.calls,
            sites.jumps);
    if (strcmp(variant->name, "gcc-O2") == 0)
        require(sites.jumps > 0, "no exit hook is tail-called");
}

static void expect_none_left(struct sites sites)
{
    expect(sites.calls + sites.jumps == 0, "%ld calls of hooks and %ld jumps to them are left",
           sites.calls, sites.jumps);
}

static void verify_excluded(struct sites sites)
{
    verify("out.trc", text("calls noisy_void 0\ncalls noisy_value 0\npath make_calls %ld\npath "
                           "make_calls;kept %ld",
                           sites.rounds, sites.rounds));
}

Test(patching, excluded_functions)
{
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        build_and_find_sites(variant);
        for (int attempt = 0; attempt < 5; attempt++) {
            struct sites sites = run_patched("TRACE_EXCLUDE='noisy_*'", "await");
            expect_none_left(sites);
            verify_excluded(sites);
            if (sites.calls + sites.jumps > 0)
                break;
        }
        struct sites unused = run_patched("TRACE_EXCLUDE='noisy_*'", "idle");
        expect_none_left(unused);
        expect(unused.rounds == 0, "the functions ran");
    }
}

Test(patching, skipped_functions)
{
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        build_and_find_sites(variant);
        expect_none_left(run_patched("TRACE_TINY=skip TRACE_TINY_TIME=5us", "await"));
        verify("out.trc", "calls main 1\ncalls worker 2\nnever noisy_void;noisy_value\n"
                          "never noisy_value;noisy_void\nnever noisy_void;make_calls\nnever "
                          "noisy_value;make_calls");
    }
}

Test(patching, filters_in_the_hook_where_code_cannot_be_written)
{
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        build_and_find_sites(variant);
        struct sites sites = run_patched("TRACE_PATCH=0 TRACE_EXCLUDE='noisy_*'", "");
        expect(sites.calls + sites.jumps == 4, "code was written all the same");
        verify_excluded(sites);
        const char *warnings = report_warnings(report("out.trc"));
        expect(text_has(warnings, "patch"), "no note says that hooks were not patched:\n%s",
               warnings);
    }
}

Test(patching, filters_in_the_hook_when_the_system_refuses)
{
    build("filters/undumpable.c", "");
    /* Root is never refused. */
    const char *as_user =
        geteuid() == 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups" : "";
    run_ok("chmod 777 .");
    if (run("%s test -x \"$PWD/program\" -a -r " STAGE "/lib/libtrace.so.1", as_user).status != 0)
        skip("no user but root can run a program in the build folder");
    expect_one_line(run("TRACE_EXCLUDE=noisy %s ./program", as_user), "patch");
    verify("out.trc", "calls noisy 0\ncalls kept 1000");
    expect(text_has(report_warnings(report("out.trc")), "patch"), "the trace has no note of it");
}

#define FULL "-finstrument-functions"
/* When it optimises for speed, GCC merges only longer tails than this program has. */
#define SHORT_TAILS "--param=min-crossjump-insns=1"

// clang-format off
static const struct variant merging_builds[] = {
    {"gcc-O2",          "gcc",   "g++",     "-O2 " SHORT_TAILS,     FULL, "", &native_target},
    {"gcc-Os",          "gcc",   "g++",     "-Os",                  FULL, "", &native_target},
    {"gcc-Os-no-pie",   "gcc",   "g++",     "-Os -fno-pie -no-pie", FULL, "", &native_target},
    {"clang-O2",        "clang", "clang++", "-O2",                  FULL, "", &native_target},
    {"clang-Os",        "clang", "clang++", "-Os",                  FULL, "", &native_target},
    {"clang-Os-no-pie", "clang", "clang++", "-Os -fno-pie -no-pie", FULL, "", &native_target},
    {0},
};
// clang-format on

static long count_in_code(const char *function, const char *hook)
{
    return strtol(
        run_ok("objdump --disassemble=%s program | grep -cE '(call|jmp).*func_%s'", function, hook)
            .out,
        NULL, 10);
}

Test(patching, a_call_that_the_compiler_merged_stays)
{
    struct program program = program_load("filters/merged.c", "");
    for (const struct variant *variant = merging_builds; variant->name; variant++) {
        scenario_run(&program, variant);
        const json_t *info = json_array_get(member(report("out.trc --info"), "rows"), 0);
        expect(member_integer(info, "repairs") == 0, "exits were lost");
        expect(count_in_code("by_switch", "exit") < count_in_code("by_switch", "enter"),
               "the compiler merged no calls");
    }
}

Test(patching, every_way_to_a_shared_call_is_seen)
{
    struct program program = program_load("filters/shared_calls.c", "");
    expect(text_has(scenario_run(&program, one_build), "gone"), "a call that could go stays");

    run_ok("strip -K kept -K noisy program");
    expect(text_has(run_ok("TRACE_EXCLUDE=noisy ./program").out, "gone"),
           "without symbols, a call that could go stays");
    verify("out.trc", "calls noisy 0\ncalls kept 800");
}

static void expect_plugin_patched(const char *directives)
{
    struct program program = program_load("filters/patched_plugin.c", directives);
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        const char *changed = scenario_run(&program, variant);
        expect(strcmp(changed, "2222") == 0, "the loads had %s bytes patched, not 2 each", changed);
    }
}

Test(patching, a_reloaded_library_is_patched_again)
{
    expect_plugin_patched("");
}

Test(patching, through_a_plt_that_is_bound_late)
{
    expect_plugin_patched("link program-only");
}

Test(patching, through_the_got)
{
    expect_plugin_patched("link program-only\nflags -fno-plt");
}

Test(patching, a_static_program)
{
    struct program program = program_load("filters/patched.c", "link static");
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        scratch_enter(variant->name);
        build_traced(&program, variant);
        struct sites sites = run_patched("TRACE_EXCLUDE='noisy_*'", "await");
        expect_none_left(sites);
        verify_excluded(sites);
    }
}

SCENARIO(patching, a_function_long_on_average_is_not_skipped, "filters/long_on_average.c",
         one_build)

Test(patching, a_child_says_that_it_inherited_skipped_functions)
{
    build("filters/skipped_before_fork.c", "");
    const char *child =
        run_ok("TRACE_TINY=skip TRACE_TINY_TIME=5us TRACE_OUT=%%p.trc ./program").out;
    const json_t *info = json_array_get(member(report("%s.trc --info", child), "rows"), 0);
    expect(member_boolean(info, "lower_bound"), "the child's counts are given as exact");
}
