/* TRACE_INCLUDE and TRACE_EXCLUDE: which functions their patterns select. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>
#include <uchar.h>

SCENARIO_SUITE(filters);

#define LAYERS "filters/layers.cc"

#define WITHOUT_APP                                                                                \
    "path main 1\npath main;plugin_run 60\npath main;plugin_run;leaf 60\n"                         \
    "calls app::outer 0\ncalls app::middle 0\n"

Test(filters, exclude_by_name)
{
    scenario(LAYERS, every_hook,
             "environment TRACE_EXCLUDE='app::middle;plugin_work'\n"
             "path main 1\npath main;app::outer 10\npath main;app::outer;plugin_run 60\n"
             "path main;app::outer;plugin_run;leaf 60\ncalls app::middle 0\ncalls plugin_work 0");
}

Test(filters, exclude_by_glob)
{
    scenario(LAYERS, one_build, "environment TRACE_EXCLUDE='app::*'\n" WITHOUT_APP);
}

Test(filters, exclude_by_module)
{
    scenario(
        LAYERS, every_hook,
        "environment TRACE_EXCLUDE='module:libplugin*'\n"
        "path app::middle 20\npath app::middle;leaf 60\ncalls plugin_run 0\ncalls plugin_work 0");
}

Test(filters, include_by_name)
{
    scenario(LAYERS, every_hook,
             "environment TRACE_INCLUDE='app::outer;le?f'\n"
             "path app::outer 10\npath app::outer;leaf 60\ncalls main 0\ncalls app::middle 0\n"
             "calls plugin_run 0");
}

SCENARIO(filters, include_after_an_idle_start, "filters/idle_start.c", every_hook)

Test(filters, include_by_module)
{
    scenario(LAYERS, one_build,
             "environment TRACE_INCLUDE=module:libplugin1.so\n"
             "path plugin_run 60\npath plugin_run;plugin_work 60\ncalls main 0\ncalls leaf 0");
}

Test(filters, exclude_narrows_include)
{
    scenario(LAYERS, one_build,
             "environment TRACE_INCLUDE='app::*' TRACE_EXCLUDE='*::outer'\n"
             "calls app::middle 20\ncalls app::outer 0\ncalls main 0");
}

Test(filters, a_reloaded_address_is_judged_again)
{
    build("libraries/plugin_reload.c", "");
    expect_quiet(run("TRACE_EXCLUDE=first_work ./program"));
    verify("out.trc", "calls first_work 0\ncalls second_work 14\ncalls plugin_run 4");
}

Test(filters, longjmp_past_excluded_frames)
{
    struct program program = program_load("unwinding/longjmp_loop.c", "");
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        scratch_enter(variant->name);
        build_traced(&program, variant);
        expect_quiet(run("TRACE_EXCLUDE=parse ./program"));
        verify("out.trc",
               "path main 1\npath main;fail 1000\npath main;recover 1000\ncalls parse 0");
    }
}

SCENARIO(filters, excluded_time_stays_with_the_caller, "filters/excluded_time.c", both_compilers)

static void exclude_by_file(const char *name, const void *content, size_t bytes)
{
    scratch_enter(name);
    file_write("patterns", content, bytes);
    expect_quiet(run("TRACE_EXCLUDE=@patterns ../program"));
    verify("out.trc", WITHOUT_APP);
    const char *warnings = report_warnings(report("out.trc"));
    expect(!text_has(warnings, "match"), "a comment or a blank was taken for a pattern:\n%s",
           warnings);
}

Test(filters, pattern_files_as_people_save_them)
{
    static const char *const files[][2] = {
        {"plain", "app::outer\napp::middle\n"},
        {"no-last-newline", "app::outer\napp::middle"},
        {"crlf", "app::outer\r\napp::middle\r\n"},
        {"bom", "\xef\xbb\xbf"
                "app::outer\napp::middle\n"},
        {"untidy", "# main\n\n  app::outer \t\n \n\t# leaf\n\tapp::middle\n\n"},
    };
    build(LAYERS, "");
    for (size_t i = 0; i < COUNT_OF(files); i++)
        exclude_by_file(files[i][0], files[i][1], strlen(files[i][1]));

    char16_t wide[] = u"\ufeffapp::outer\r\n# gr\u00f6\u00dfer\r\napp::middle\r\n";
    exclude_by_file("utf-16le", wide, sizeof wide - sizeof *wide);
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        wide[i] = __builtin_bswap16(wide[i]);
    exclude_by_file("utf-16be", wide, sizeof wide - sizeof *wide);
}

Test(filters, missing_pattern_file)
{
    build(LAYERS, "");
    expect_one_line(run("TRACE_EXCLUDE=@absent ./program"), "absent");
    verify("out.trc", "calls leaf 60");
}

Test(filters, unmatched_pattern_is_reported)
{
    static const char *const settings[] = {"TRACE_EXCLUDE", "TRACE_INCLUDE"};
    build(LAYERS, "");
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *messages = run_ok("%s='app::middle;app::midle' ./program", settings[i]).err;
        messages = text("%s%s", messages, report_warnings(report("out.trc")));
        expect(text_has(messages, "app::midle") && !text_has(messages, "app::middle"),
               "%s: stderr or the report should name app::midle alone:\n%s", settings[i], messages);
    }
}

Test(filters, file_patterns_are_refused)
{
    build(LAYERS, "");
    expect_one_line(run("TRACE_EXCLUDE='file:*.cc' ./program"), "file:");
    verify("out.trc", "calls leaf 60\ncalls main 1");
}

Test(filters, suggested_exclusions_can_be_used_as_they_are)
{
    build("filters/tiny.c", "");
    expect_quiet(run("./program"));
    run_ok(ANALYZE " out.trc --suggest-exclusions > patterns");
    expect_quiet(run("TRACE_EXCLUDE=@patterns ./program"));
    verify("out.trc", "calls tiny 0\npath main 1\npath main;slow 20");
}

Test(filters, system_headers_excluded_when_compiling)
{
    scenario("fibers/boost_context.cc", one_build,
             "flags -finstrument-functions-exclude-file-list=/usr/include");
    expect(!report_row(report("out.trc"), "function", "boost::context::fiber::resume"),
           "a function of a system header is traced");
}
