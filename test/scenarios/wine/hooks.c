/* MSVC's hooks: what they keep, and that they count as GCC's do. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

SCENARIO_SUITE(hooks);

#define DUKTAPE "/usr/share/duktape"

static void expect_registers_kept(const char *environment, const char *calls_left)
{
    struct outcome outcome = run_on(&wine_target, environment, "");
    expect_quiet(outcome);
    expect(strcmp(outcome.out, calls_left) == 0, "%s: hook calls left: %s", environment,
           outcome.out);
}

Test(hooks, keep_every_register_and_flag)
{
    struct program program =
        program_load("windows/registers.c", "libraries " PROGRAMS "/windows/registers.S");
    build_traced(&program, wine_build);
    const char *const settings[] = {"", "TRACE_TINY=time", "TRACE_TINY=count",
                                    "TRACE_TINY=time TRACE_CLOCK=os",
                                    "TRACE_TINY=time TRACE_FENCE=1"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        expect_registers_kept(settings[i], "2\n");
        verify_directives("out.trc", &program.directives);
    }
    expect_registers_kept("TRACE_PAUSED=1", "2\n");
    expect_registers_kept("TRACE_PAUSED=dormant", "0\n");
    expect_registers_kept("TRACE_EXCLUDE=framed", "0\n");
    verify("out.trc", "calls framed 0\ncalls frameless 120000");
}

static const char *trace_duktape(const char *folder, const char *hooks, const char *command)
{
    scratch_enter(folder);
    /* Without inlining, all kinds of hook see the same functions. */
    run_ok("%s -O0 %s -Dalways_inline=unused -Dno_instrument_function=unused -I" DUKTAPE
           " -c " TEST_BUILD_DIR "/bench/duktape.c " TEST_SOURCE_DIR
           "/test/bench/workloads/duktape_main.c",
           wine_build->cc, hooks);
    run_ok("%s duktape_main.o duktape.o %s %s -o program.exe", wine_build->cc, wine_target.flags,
           wine_target.link);
    struct outcome outcome = run("%s 5", command);
    expect_quiet(outcome);
    verify("out.trc", "calls main 1\nended exit");
    return outcome.out;
}

/* Returns how many other functions the trace has. */
static size_t expect_counts(const json_t *expected)
{
    const json_t *found = report("out.trc"), *rows = member(expected, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *function = member_string(json_array_get(rows, i), "function");
        require(report_total(found, function, "calls") == report_total(expected, function, "calls"),
                "%s: %lld calls, not %lld", function, report_total(found, function, "calls"),
                report_total(expected, function, "calls"));
    }
    return json_array_size(member(found, "rows")) - json_array_size(rows);
}

Test(hooks, duktape_counts_the_same_through_all)
{
    const char *output = trace_duktape("gcc", wine_build->hooks, wine_target.command);
    const json_t *expected = report("out.trc");
    expect(json_array_size(member(expected, "rows")) > 500, "too few functions have run");
    expect(strcmp(trace_duktape("penter", wine_penter_build->hooks, wine_target.command), output) ==
               0,
           "the output differs");
    expect(strcmp(run("TRACE_MODE=off %s 5", wine_target.command).out, output) == 0 && *output,
           "the output differs from that without recording");
    expect(expect_counts(expected) == 0, "_penter has seen other functions");
    expect(strcmp(trace_duktape("unchanged", "",
                                "wine " WINDOWS_STAGE "/bin/trace-ctl.exe run program.exe"),
                  output) == 0,
           "the output differs under trace-ctl run");
    expect_counts(expected);
}

static void build_for_msvc(const char *source, const char *flags)
{
    run_ok("printf 'LIBRARY kernel32.dll\\nEXPORTS\\nExitProcess\\n' >kernel32.def && llvm-dlltool "
           "-m i386:x86-64 -d kernel32.def -l kernel32.lib");
    run_ok("clang --target=x86_64-pc-windows-msvc -g -finstrument-functions %s -c " PROGRAMS
           "/%s -o program.obj",
           flags, source);
    run_ok("lld-link /debug /opt:ref /entry:start /subsystem:console program.obj "
           "kernel32.lib " WINDOWS_STAGE "/lib/trace.lib");
}

Test(hooks, a_linker_for_msvc_takes_the_import_library)
{
    build_for_msvc("windows/for_msvc.c", "-O1");
    expect(run_on(&wine_target, "", "").status == 5, "it did not run");
    verify("out.trc", "path start 1\npath start;zone 1\npath start;zone;leaf 5\nended exit");
}

/* Without its own macro, Clang takes the headers' branches for MSVC, and hooks their inline
 * functions as that does in a debug build. */
Test(hooks, the_headers_serve_msvc_and_clang_cl)
{
    run_ok("touch stdio.h stdlib.h string.h iosfwd");
    const char *const compilers[] = {"", "-U__clang__ -D__builtin_memcpy=unknown"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        build_for_msvc("msvc/zone.cc",
                       text("%s -Wall -Werror -ffreestanding -fno-exceptions -I. -I" WINDOWS_STAGE
                            "/include -include " PROGRAMS "/msvc/no_sdk.h",
                            compilers[i]));
        expect(run_on(&wine_target, "", "").status == 6, "it did not run");
        verify("out.trc",
               "path start 1\npath start;zone 1\npath start;zone;leaf 5\npath start;leaf 1");
    }
}
