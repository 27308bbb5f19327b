/* Names, files and lines of Windows programs, as the analyzers of both systems give them. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

SCENARIO_SUITE(symbols);

#define NAMED "windows/named.cc"
#define ANALYZE_EXE WINE " " WINDOWS_STAGE "/bin/trace-analyze.exe"

static const char *const ANALYZERS[] = {ANALYZE, ANALYZE_EXE};

static json_t *report_by(const char *analyzer, const char *arguments)
{
    struct outcome outcome = run_ok("%s %s --format json", analyzer, arguments);
    json_t *document = json_loads(outcome.out, 0, NULL);
    require(document, "%s gave no JSON:\n%s", analyzer, outcome.out);
    return document;
}

static void expect_functions(const char *analyzer, const char *arguments, bool has_lines)
{
    static const struct {
        const char *key, *value;
        long long calls, line;
    } FUNCTIONS[] = {
        {"function", "helper", 3, 10},
        {"function", "(anonymous namespace)::hidden", 3, 11},
        {"signature", "geo::area(int)", 3, 12},
        {"signature", "geo::area(double)", 1, 13},
        {"function", "last", 1, 14},
    };
    json_t *document = report_by(analyzer, arguments);
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        const json_t *row = report_row(document, FUNCTIONS[i].key, FUNCTIONS[i].value);
        require(row, "%s %s: no %s in %s", analyzer, arguments, FUNCTIONS[i].value,
                json_text(document));
        expect(member_integer(row, "calls") == FUNCTIONS[i].calls &&
                   (has_lines ? json_integer_value(member(row, "line")) == FUNCTIONS[i].line &&
                                    strstr(member_string(row, "file"), "/programs/" NAMED)
                              : json_is_null(member(row, "file"))),
               "%s %s: %s\n%s", analyzer, arguments, json_text(row), report_warnings(document));
    }
}

static void expect_warning(const char *analyzer, const char *arguments, const char *part)
{
    const char *warnings = report_warnings(report_by(analyzer, arguments));
    expect(strstr(warnings, part), "%s %s: no '%s' in:\n%s", analyzer, arguments, part, warnings);
}

Test(symbols, names_from_a_pdb_outlast_the_build)
{
    build_as(wine_pdb_build, NAMED, "");
    expect_quiet(run_on(&wine_target, "", ""));
    run_ok("mv out.trc old.trc");
    for (size_t i = 0; i < COUNT_OF(ANALYZERS); i++)
        expect_functions(ANALYZERS[i], "old.trc", true);

    run_ok("mkdir 'kept é' && cp program.exe program.pdb 'kept é'");
    build_as(wine_pdb_build, NAMED, "flags -O0");
    expect_quiet(run_on(&wine_target, "", ""));
    for (size_t i = 0; i < COUNT_OF(ANALYZERS); i++) {
        expect_functions(ANALYZERS[i], "old.trc", false);
        expect_functions(ANALYZERS[i], "old.trc --symbols 'kept é'", true);
    }
    json_t *rows = member(report("out.trc --diff old.trc --fail-if 'calls>+0%%'"), "rows");
    expect(json_array_size(rows) == 6, "the builds' functions do not pair: %s", json_text(rows));
}

Test(symbols, a_pdb_of_another_build_names_nothing)
{
    build_as(wine_pdb_build, NAMED, "flags -DROUNDS=4");
    run_ok("mv program.pdb other.pdb");
    build_as(wine_pdb_build, NAMED, "");
    run_ok("mkdir kept && mv program.pdb kept && mv other.pdb program.pdb");
    expect_quiet(run_on(&wine_target, "", ""));
    for (size_t i = 0; i < COUNT_OF(ANALYZERS); i++) {
        expect_warning(ANALYZERS[i], "out.trc", "a PDB of another build, which is not used");
        expect_functions(ANALYZERS[i], "out.trc --symbols kept/program.pdb", true);
    }
}

Test(symbols, a_killed_run_is_named_where_it_ran_and_where_it_is_taken)
{
    build_as(wine_pdb_build, NAMED, "");
    expect_quiet(run_on(&wine_target, "", "terminate"));
    for (size_t i = 0; i < COUNT_OF(ANALYZERS); i++)
        expect_functions(ANALYZERS[i], "out.trc", true);
    run_ok("mkdir away && mv out.trc* program.exe program.pdb away");
    for (size_t i = 0; i < COUNT_OF(ANALYZERS); i++)
        expect_functions(ANALYZERS[i], "away/out.trc", true);
    run_ok("rm away/program.exe");
    for (size_t i = 0; i < COUNT_OF(ANALYZERS); i++)
        expect_functions(ANALYZERS[i], "away/out.trc", true);
}

Test(symbols, a_killed_mingw_build_has_coff_symbols_and_dwarf)
{
    build_as(wine_penter_build, NAMED, "flags -O0");
    expect_quiet(run_on(&wine_target, "", "terminate"));
    expect_functions(ANALYZE, "out.trc", true);
    expect_functions(ANALYZE_EXE, "out.trc", false);
    expect_warning(ANALYZE_EXE, "out.trc", "takes llvm-symbolizer or addr2line");
}

/* The members of std::string are inlined, and their hooks get the address of an import's stub. */
static void expect_inlined_members(const char *flags, const char *ending)
{
    run_ok("x86_64-w64-mingw32-g++ %s program.o %s -o program.exe", flags, wine_target.link);
    expect_quiet(run_on(&wine_target, "", ending));
    const char *rows = json_text(member(report("out.trc"), "rows"));
    expect(!text_has(rows, "__throw_") && text_has(rows, "::_M_data"), "%s: %s", flags, rows);
    rows = json_text(member(report("out.trc --include '*::size'"), "rows"));
    expect(text_has(rows, "basic_string") && text_has(rows, "\"calls\": 1000,"), "%s: %s", flags,
           rows);
}

Test(symbols, an_inlined_function_of_a_dll_has_its_own_name)
{
    run_ok("x86_64-w64-mingw32-g++ -O2 -finstrument-functions -c " PROGRAMS "/windows/strings.cc "
           "-o program.o && for name in libstdc++-6 libgcc_s_seh-1; do "
           "ln -s $(x86_64-w64-mingw32-g++ -print-file-name=$name.dll) .; done");
    expect_inlined_members("", "");
    expect_inlined_members("-s", "");
    expect_inlined_members("", "terminate");
}

static void link_incrementally(const char *flags)
{
    run_ok("printf 'LIBRARY kernel32.dll\\nEXPORTS\\nExitProcess\\n' >kernel32.def && llvm-dlltool "
           "-m i386:x86-64 -d kernel32.def -l kernel32.lib && "
           "clang --target=x86_64-pc-windows-msvc -c " PROGRAMS
           "/windows/incremental.S -o program.obj");
    run_ok("lld-link %s /entry:start /subsystem:console program.obj kernel32.lib " WINDOWS_STAGE
           "/lib/trace.lib",
           flags);
}

static void expect_own_calls(const char *environment, const char *arguments, long long leaf_calls)
{
    expect_quiet(run_on(&wine_target, environment, ""));
    json_t *document = report("out.trc %s", arguments);
    expect(report_total(document, "told", "calls") == 3 &&
               report_total(document, "leaf", "calls") == leaf_calls &&
               !report_row(document, "function", "plain") &&
               json_array_size(member(document, "rows")) == (leaf_calls ? 4u : 3u),
           "%s %s: %s", environment, arguments, json_text(document));
    const char *info = json_text(report("out.trc --info"));
    expect(text_has(info, "\"stray_exits\": 0"), "%s: %s", environment, info);
}

Test(symbols, thunks_and_leaves_are_named_by_symbols_without_sizes)
{
    const char *const sources[] = {"/debug", "/debug:symtab",
                                   "/export:told=told_thunk /export:leaf /export:plain"};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        link_incrementally(sources[i]);
        expect_own_calls("", "", 2);
        expect_own_calls("TRACE_EXCLUDE=leaf", "", 0);
        expect_own_calls("TRACE_EXCLUDE=leaf TRACE_PATCH=0", "", 0);
    }
}

Test(symbols, thunks_and_leaves_are_named_after_the_run)
{
    link_incrementally("/debug /map:program.map");
    run_ok("mkdir kept && mv program.pdb program.map kept");
    expect_own_calls("", "--symbols kept/program.pdb", 2);
    expect_own_calls("", "--symbols kept/program.map", 2);
}

/* Debian has no symbolizer for Windows, so one stands in that gives each address the same line. */
Test(symbols, the_windows_analyzer_asks_a_symbolizer_on_the_path_and_no_other)
{
    build("calls/paths.c", "");
    run_ok("./program && mkdir 'my tools' && x86_64-w64-mingw32-gcc " PROGRAMS
           "/windows/symbolizer.c -o addr2line.exe");
    expect_warning(ANALYZE_EXE, "out.trc", "neither is on the PATH");
    run_ok("mv addr2line.exe 'my tools'");
    json_t *document = report_by(
        "WINEPATH=\"$PWD/my tools\" wine " WINDOWS_STAGE "/bin/trace-analyze.exe", "out.trc");
    const json_t *row = report_row(document, "function", "main");
    expect(json_integer_value(member(row, "line")) == 7 &&
               strcmp(member_string(row, "file"), "C:/src/outer.c") == 0,
           "%s\n%s", json_text(row), report_warnings(document));
}
