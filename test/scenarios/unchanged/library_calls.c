/* Calls from hooked modules into other libraries. */
#include "../harness/ctl_support.h"

SCENARIO_SUITE(library_calls);

SCENARIO(library_calls, through_the_plt, "unchanged/library_calls.c", unchanged_builds)

Test(library_calls, that_jump_to_a_callback)
{
    build_as(unchanged_builds, "unchanged/jump_to_callback.c", "");
    run_ok(CTL " run ./program");
    const char *paths = "path main 1\npath main;apply 3\npath main;apply;callback 3\n"
                        "path main;apply;callback;inner 3\npath main;inner 3";
    verify("out.trc", paths);
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        scratch_enter(variant->name);
        build_as(variant, "unchanged/jump_to_callback.c", "link program-only");
        expect_quiet(run("TRACE_LIBRARY_CALLS=1 ./program"));
        verify("out.trc", paths);
    }
}

static const json_t *row_of(const char *function, const char *options)
{
    const json_t *row = report_row(report("out.trc --top all %s", options), "function", function);
    require(row, "%s has no row", function);
    return row;
}

Test(library_calls, whose_return_no_hook_sees_have_ranges)
{
    build_as(unchanged_builds, "unchanged/unseen_return.c", "");
    for (int i = 0; i < 2; i++) {
        run_ok(CTL " run --mode %s ./program", i ? "summary" : "events");
        const json_t *brief = row_of("brief", ""), *spinning = row_of("then_spin", "");
        long long spun_ns = member_integer(row_of("getppid", ""), "exclusive_net_ns");
        expect(member_integer(brief, "inclusive_low_ns") <=
                   member_integer(brief, "inclusive_net_ns") - spun_ns,
               "%s", json_text(brief));
        expect(member_integer(spinning, "exclusive_high_ns") >= spun_ns, "%s", json_text(spinning));
        const json_t *nap = row_of("nap", ""), *sleeps = row_of("usleep", "");
        expect(member_integer(nap, "inclusive_high_ns") >= 20000000, "%s", json_text(nap));
        /* With two threads, the tracer's stalls put waiting in doubt. An unseen end would put all.
         */
        expect(member_integer(sleeps, "exclusive_low_ns") > 0, "%s", json_text(sleeps));
        expect(member_integer(row_of("calloc", ""), "exclusive_low_ns") > 0, "it has a range");
    }
}

/* Clang keeps an import in a register through a loop. */
Test(library_calls, bound_at_once)
{
    const char *const ways[] = {"-fno-plt", "-Wl,-z,now,-z,ibtplt -fcf-protection"};
    for (size_t i = 0; i < 2 * COUNT_OF(ways); i++) {
        struct program program = program_load("unchanged/library_calls.c", "");
        struct variant variant = unchanged_builds[i % 2];
        variant.name = text("way-%zu", i);
        variant.flags = text("%s -Wno-unused-command-line-argument %s", variant.flags, ways[i / 2]);
        scenario_run(&program, &variant);
        const json_t *row = report_row(report("out.trc --by-function"), "function", "strlen");
        expect(row && text_has(member_string(row, "module"), "libc.so.6"), "wrong module");
    }
}

Test(library_calls, can_be_left_out)
{
    build_as(unchanged_builds, "unchanged/library_calls.c", "");
    run_ok(CTL " run --no-library-calls ./program");
    verify("out.trc", "path main 1\npath main;compare 3\nrange nap waiting_ns 27000000 9000000000");
    expect(!report_row(report("out.trc --by-function"), "function", "usleep"), "usleep has a row");
}

Test(library_calls, in_a_linked_program_with_captures)
{
    struct program program = program_load("unchanged/hot_path.c", "");
    for (const struct variant *variant = every_hook; variant->name; variant++)
        scenario_run(&program, variant);
    run_ok("TRACE_LIBRARY_CALLS=1 TRACE_MODE=off ./program");
}

Test(library_calls, a_new_one_fails_the_gate)
{
    build("unchanged/hot_path.c", "");
    run_ok("export TRACE_LIBRARY_CALLS=1; TRACE_OUT=base.trc ./program && ./program more");
    struct outcome outcome = run(ANALYZE " out.trc --diff base.trc --fail-if 'calls>+0%%'");
    expect(outcome.status == 1 && text_has(outcome.err, "strlen"), "status %d, and:\n%s",
           outcome.status, outcome.err);
}

Test(library_calls, the_static_runtime_says_that_it_has_none)
{
    build("calls/paths.c", "link static");
    expect_one_line(run("TRACE_LIBRARY_CALLS=1 ./program"), "needs the shared runtime");
}
