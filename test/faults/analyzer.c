/* Whichever allocation or write fails, trace-analyze gives the right report, or ends with status 2,
 * names the cause and leaves no part of a file. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/buffer.h"
#include "test/faults/sweep.h"
#include "test/scenarios/harness/build.h"
#include "test/scenarios/harness/report.h"

SCENARIO_SUITE(analyzer_faults);

#define SAMPLE(name) " " TEST_SOURCE_DIR "/test/samples/" name
#define EVENTS SAMPLE("version2.trc")
#define REPORT "report"

static struct span earlier = {"old", 3};

/* A warning under which the report may lack something. */
static const char *excuse;

struct expected {
    struct outcome outcome;
    struct span file;
    const char *cause;
};

/* Valid until the next call. */
static struct span read_report(void)
{
    static char contents[1 << 21];
    FILE *file = fopen(REPORT, "rb");
    size_t bytes = file ? fread(contents, 1, sizeof contents, file) : 0;
    if (file)
        fclose(file);
    return (struct span){contents, bytes};
}

static struct span keep_report(void)
{
    struct span report = read_report();
    void *copy = malloc(report.bytes + 1);
    require(copy, "out of memory");
    return (struct span){memcpy(copy, report.data, report.bytes), report.bytes};
}

static bool report_is(struct span expected)
{
    struct span actual = read_report();
    return actual.bytes == expected.bytes && memcmp(actual.data, expected.data, actual.bytes) == 0;
}

static void restore_report(void)
{
    if (!report_is(earlier))
        file_write(REPORT, earlier.data, earlier.bytes);
}

static const char *find_flaw(struct outcome outcome, const struct expected *expected)
{
    bool is_right = report_is(expected->file);
    if (file_count(REPORT "?*"))
        return "leaves a draft";
    if (outcome.status == 2 && !text_has(outcome.err, expected->cause) &&
        (expected->outcome.status != 2 || strcmp(outcome.err, expected->outcome.err) != 0))
        return "does not name the cause";
    if (outcome.status == 2)
        return report_is(earlier) || is_right ? NULL : "spoils the earlier report";
    if (outcome.status != expected->outcome.status)
        return "ends in the wrong way";
    if (excuse && text_has(outcome.err, excuse))
        return NULL;
    if (strcmp(outcome.out, expected->outcome.out) != 0 || !is_right)
        return "gives a wrong report";
    return strcmp(outcome.err, expected->outcome.err) != 0 ? "gives other warnings" : NULL;
}

static const char *judge(struct outcome outcome, void *expected)
{
    const char *flaw = find_flaw(outcome, expected);
    restore_report();
    return flaw;
}

static struct expected expectation_of(const char *command, int status)
{
    restore_report();
    struct expected expected = {.outcome = run_words(command)};
    require(expected.outcome.status == status, "`%s`: %s", command, expected.outcome.err);
    expected.file = keep_report();
    restore_report();
    return expected;
}

static void sweep_analyzer(const char *arguments, int status, bool is_lasting)
{
    const char *command = text(FAULTY "/trace-analyze %s", arguments);
    struct expected expected = expectation_of(command, status);
    expected.cause = "memory";
    sweep(command, FAULT_ALLOCATION, is_lasting, judge, &expected);
    expected.cause = "no space left";
    sweep(command, FAULT_WRITE, is_lasting, judge, &expected);
}

#define SWEEP(name, arguments)                                                                     \
    Test(analyzer_faults, name)                                                                    \
    {                                                                                              \
        sweep_analyzer(arguments, 0, false);                                                       \
    }
#define SWEEP_FORMAT(format) SWEEP(format, EVENTS " --format " #format " -o " REPORT)

SWEEP(functions, EVENTS " --percentiles --exclude square")
SWEEP(paths, EVENTS " --by-path --from 1us --focus sum* --format json")
SWEEP(threads, SAMPLE("version2-threads.trc") " --by-thread --format csv")
SWEEP(labels, EVENTS " --by-label round")
SWEEP(callers, EVENTS " --callers square --label round=first")
SWEEP(slowest, EVENTS " --slowest sum*")
SWEEP(exclusions, EVENTS " --suggest-exclusions")
SWEEP(merged, SAMPLE("version2-combined.trc") SAMPLE("version2-threads.trc") " --by-module")
SWEEP(recovered_events, SAMPLE("version2-killed.trc") " --stacks")
SWEEP(recovered_summary, SAMPLE("version2-summary.trc") " --by-path")
SWEEP(recovered_flight_recorder, SAMPLE("version2-ring.trc") " --info")
SWEEP_FORMAT(folded)
SWEEP_FORMAT(perfetto)
SWEEP_FORMAT(speedscope)
SWEEP_FORMAT(pprof)
SWEEP_FORMAT(callgrind)
SWEEP_FORMAT(html)
SWEEP_FORMAT(summary)

Test(analyzer_faults, ranks)
{
    build("servers/steps.c", "");
    run_ok("for rank in 0 1; do PMI_RANK=$rank ./program work=1; done; " ANALYZE
           " out.trc -o part.trc");
    sweep_analyzer("part.trc out.rank-1.trc --imbalance --sort name", 0, false);
}

Test(analyzer_faults, workers)
{
    setenv("WITH_WORKERS", "1", 1);
    sweep_analyzer(EVENTS " --sort name --percentiles", 0, false);
}

Test(analyzer_faults, copies_of_pipes)
{
    run_ok(FAULTY "/trace-analyze" EVENTS " -o base.csv");
    const char *script = "cat" EVENTS " | " FAULTY "/trace-analyze - --diff <(cat base.csv)";
    file_write("script", script, strlen(script));
    struct expected expected = expectation_of("/bin/bash script", 0);
    expected.cause = "no space left";
    sweep("/bin/bash script", FAULT_WRITE, false, judge, &expected);
}

Test(analyzer_faults, a_trace_is_never_replaced)
{
    run_ok("cp" SAMPLE("version2-threads.trc") " " REPORT);
    earlier = keep_report();
    const char *command = FAULTY "/trace-analyze" EVENTS " -o " REPORT;
    struct expected expected = expectation_of(command, 2);
    expected.cause = "memory";
    sweep(command, FAULT_ALLOCATION, false, judge, &expected);
}

Test(analyzer_faults, lasting)
{
    sweep_analyzer(EVENTS " -o " REPORT, 0, true);
}

Test(analyzer_faults, breached_gate)
{
    sweep_analyzer(EVENTS
                   " --diff" SAMPLE("version2-killed.trc") " --fail-if calls>+0% --format markdown",
                   1, false);
}

Test(analyzer_faults, csv_baseline)
{
    run_ok(FAULTY "/trace-analyze" EVENTS " --by-path -o base.csv");
    sweep_analyzer(EVENTS " --by-path --diff base.csv", 0, false);
}

Test(analyzer_faults, json_baseline)
{
    run_ok(FAULTY "/trace-analyze" EVENTS " --top 1 -o base.json");
    sweep_analyzer(EVENTS " --diff base.json --format json", 0, false);
}

Test(analyzer_faults, source_lines)
{
    build("calls/paths.c", "");
    run_ok("./program");
    sweep_analyzer("--by-file", 0, false);
}

/* A sweep over symbols that are not found would prove nothing. */
static void sweep_symbols(const char *arguments, const char *finding)
{
    const char *report = run_ok(FAULTY "/trace-analyze %s", arguments).out;
    require(strstr(report, finding), "`%s` does not find %s: %s", arguments, finding, report);
    sweep_analyzer(arguments, 0, false);
}

static void sweep_elf_map(const char *flags, const char *symbols)
{
    build("calls/paths.c", text("flags -s -Wl,-Map=program.map %s", flags));
    run_ok("./program");
    sweep_symbols(text("--symbols %s", symbols), "leaf");
}

Test(analyzer_faults, map_of_gnu_ld)
{
    sweep_elf_map("-ffunction-sections", "program.map");
}

Test(analyzer_faults, map_of_lld_in_a_folder)
{
    sweep_elf_map("-fuse-ld=lld", ".");
}

#define FOR_MSVC                                                                                   \
    "clang --target=x86_64-windows-msvc -nostdlib -fuse-ld=lld "                                   \
    "-Wl,/entry:start,/subsystem:console "
#define FOR_MINGW "x86_64-w64-mingw32-gcc -nostdlib -Wl,-e,start "

/* Leaves app.exe and a trace without names of the functions that `symbols` lists. */
static void trace_windows_module(const char *compiler, const char *symbols)
{
    const char *source = "namespace json { template <class T> T parse(T x) { return x; } }\n"
                         "static int helper(int x) { return json::parse(x); }\n"
                         "extern \"C\" int start() { return helper(1); }\n";
    file_write("app.cc", source, strlen(source));
    run_ok("%s -x c++ app.cc -o app.exe && " FAULTY "/trace-of-module %s", compiler, symbols);
}

Test(analyzer_faults, map_of_msvc)
{
    trace_windows_module(FOR_MSVC "-Wl,/debug:symtab,/map:app.map", "app.exe");
    run_ok("strip app.exe && iconv -t UTF-16 app.map >wide.map");
    sweep_symbols("--symbols wide.map", "json::parse");
}

Test(analyzer_faults, map_of_delphi)
{
    trace_windows_module(FOR_MSVC "-falign-functions=256 -Wl,/debug:symtab", "app.exe");
    const char *map = " Start Length Name Class\n"
                      " 0001:00401000 00000300H .text CODE\n"
                      "Detailed map of segments\n"
                      " 0001:00000000 00000300 C=CODE S=.text M=Unit1 ACBP=A9\n"
                      " Address Publics by Name\n"
                      " 0001:00000000 Unit1.Start\n"
                      " 0001:00000100 Unit1.Helper\n"
                      " 0001:00000200 Unit1.Parse\n"
                      "Line numbers for Unit1(Unit1.pas) segment .text\n"
                      " 32 0001:00000100\n";
    file_write("app.map", map, strlen(map));
    run_ok("rm app.exe");
    sweep_symbols("--symbols app.map --format csv", "Unit1.pas,32");
}

Test(analyzer_faults, pdb)
{
    trace_windows_module(FOR_MSVC "-g", "app.pdb");
    sweep_symbols("--format csv", "app.cc,2");
}

Test(analyzer_faults, pe_with_dwarf)
{
    trace_windows_module(FOR_MINGW "-g", "app.exe");
    excuse = "a temporary file";
    sweep_symbols("--format csv", "app.cc,2");
}
