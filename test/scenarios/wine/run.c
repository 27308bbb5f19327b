/* trace-ctl.exe run on programs that were not rebuilt, and the library calls of linked ones. */
#include "test/scenarios/harness/ctl_support.h"

#include <stdlib.h>
#include <string.h>

#define BIN WINDOWS_STAGE "/bin"
#define CTL_EXE "LC_ALL=C.UTF-8 wine " BIN "/trace-ctl.exe"
#define UNCHANGED "windows/unchanged/"
#define AS_WRITTEN "-fno-inline -fno-optimize-sibling-calls"

SCENARIO_SUITE(run);

static struct outcome expect_trace(const struct program *program, const char *options)
{
    struct outcome outcome = run(CTL_EXE " run %s program.exe", options);
    expect_quiet(outcome);
    verify_directives("out.trc", &program->directives);
    return outcome;
}

static void trace_unchanged(const char *name, const struct variant *variant, const char *more,
                            const char *options)
{
    struct program program = program_load(name, more);
    build_untraced(&program, variant);
    expect_trace(&program, options);
}

Test(run, exceptions)
{
    trace_unchanged("unwinding/exception.cc", wine_build, "flags " AS_WRITTEN, "");
}

Test(run, longjmp)
{
    trace_unchanged("unwinding/longjmp_loop.c", wine_pdb_build, "flags " AS_WRITTEN, "");
}

Test(run, structured_exceptions)
{
    trace_unchanged("windows/structured_exceptions.c", wine_pdb_build, "", "");
}

Test(run, fibers)
{
    trace_unchanged("windows/fibers.c", wine_build, "", "--mode summary");
}

Test(run, dlls_that_come_and_go)
{
    trace_unchanged("windows/plugins.c", wine_build, "", "--module 'CURRENT.*'");
}

static void make_import_library(const char *name, const char *exports)
{
    run_ok("printf 'LIBRARY %s.dll\\nEXPORTS\\n%s\\n' >%s.def && llvm-dlltool -m i386:x86-64 -d "
           "%s.def -l %s.lib",
           name, exports, name, name, name);
}

Test(run, code_as_msvc_lays_it_out)
{
    make_import_library("vcruntime140_1", "__CxxFrameHandler4");
    trace_unchanged(UNCHANGED "shapes.c", wine_build,
                    "libraries " PROGRAMS "/" UNCHANGED "shapes.S vcruntime140_1.lib", "");
    expect(report_total(report("out.trc"), "by_table", "calls") == 400 &&
               text_has(json_text(report("out.trc --callees by_table")), "program.exe+0x"),
           "the leaf without a symbol has no row");
}

/* The runtime cannot read a map, so it finds the leaves by their calls. */
Test(run, exceptions_of_msvc_with_names_from_a_map)
{
    struct program program = program_load(UNCHANGED "catches.cc", "");
    make_import_library("kernel32", "ExitProcess");
    make_import_library("msvcrt", "_CxxThrowException\\n__CxxFrameHandler3");
    run_ok(
        "clang --target=x86_64-pc-windows-msvc -O2 -c %s -o program.obj && lld-link /entry:start "
        "/subsystem:console /nodefaultlib /map:program.map '/alternatename:?"
        "?_7type_info@@6B@=start' program.obj kernel32.lib msvcrt.lib",
        program.source);
    expect_quiet(run(CTL_EXE " run program.exe"));
    const char *faults =
        verify_reports(report("out.trc --symbols program.map"),
                       report("out.trc --symbols program.map --by-path"), &program.directives);
    expect(!*faults, "%s", faults);
}

Test(run, library_calls)
{
    make_import_library("ws2_32", "htons @9 NONAME");
    make_import_library("shlwapi", "StrToIntA");
    trace_unchanged(UNCHANGED "library_calls.c", wine_pdb_build,
                    "libraries ws2_32.lib shlwapi.lib -Wl,--delayload,shlwapi.dll", "");
    const json_t *rows = report("out.trc");
    const char *const modules[][2] = {
        {"HeapSize", "kernel32.dll"}, {"qsort", "msvcrt.dll"}, {"htons", "ws2_32.dll"}};
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        expect(text_has(json_text(report_row(rows, "function", modules[i][0])), modules[i][1]),
               "%s is not in %s", modules[i][0], modules[i][1]);
}

Test(run, a_linked_program_gets_library_calls_and_modules)
{
    build_as(wine_build, UNCHANGED "library_calls.c", "libraries -lws2_32 -lshlwapi");
    expect_quiet(run_on(&wine_target, "TRACE_LIBRARY_CALLS=1 TRACE_MODULES=shlwapi", ""));
    verify("out.trc",
           "path main 1\npath main;through_slot 1\npath main;through_slot;Sleep 1\npath "
           "main;through_register 1\npath main;through_register;GetCurrentProcessId 1000");
    expect(report_total(report("out.trc"), "DllMain", "calls") > 0, "shlwapi.dll has no hooks");
}

/* A runtime whose path is not ASCII is loaded in another way. */
Test(run, children_arguments_and_status)
{
    struct program program = program_load(UNCHANGED "family.c", "traces 5");
    build_untraced(&program, wine_build);
    run_ok("mkdir ü && cp " BIN "/trace-ctl.exe " BIN "/trace.dll ü");
    const char *const tools[] = {CTL_EXE, "LC_ALL=C.UTF-8 wine ü/trace-ctl.exe"};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        struct outcome outcome = run("%s run --exclude 'a b' -- program 'x \"y\"' '' -o", tools[i]);
        expect(outcome.status == 7 &&
                   strcmp(outcome.out, "[x \"y\"][][-o][child][child][child]") == 0,
               "status %d: %s%s", outcome.status, outcome.out, outcome.err);
        verify_directives("out*.trc", &program.directives);
    }
}

Test(run, no_return_address_of_wines_dlls_looks_like_an_epilogue)
{
    struct program program = program_load(UNCHANGED "epilogues.c",
                                          "flags -I" TEST_SOURCE_DIR "\nlibraries " TEST_SOURCE_DIR
                                          "/core/code/x86_instruction.c");
    build_untraced(&program, wine_build);
    struct outcome outcome = run(
        CTL_EXE " run --module 'msvcp140;ucrtbase' --exclude x86_* program.exe msvcp140 ucrtbase");
    expect_quiet(outcome);
    expect(strtol(outcome.out, NULL, 10) > 1000, "only %s return addresses were changed",
           outcome.out);
}

Test(run, refusals)
{
    run_ok("echo 'void start(void) {}' >empty.c && for machine in i686 aarch64; do clang "
           "--target=$machine-pc-windows-msvc -c empty.c -o empty.obj && lld-link /entry:start "
           "/subsystem:console empty.obj /out:$machine.exe || exit; done");
    expect_refusal(run(CTL_EXE " run i686.exe"), "is a 32-bit program");
    expect_refusal(run(CTL_EXE " run aarch64.exe"), "is not for x64");
    run_ok("echo '_Alignas(16) char mark[] = \"\\377 Go buildinf:\"; int main() {}' | %s -xc - -o "
           "go.exe",
           wine_build->cc);
    expect_refusal(run(CTL_EXE " run go.exe"), "is written in Go");
    expect_refusal(run(CTL_EXE " run missing"), "cannot run missing: No such file");
    expect(file_count("*.trc") == 0, "a program has run");
}
