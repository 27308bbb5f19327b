/* trace-ctl.exe on processes that have nothing of ours. They are 64-bit programs, or 32-bit ones
 * under `make test-wow64`. */
#include "test/scenarios/harness/ctl_support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define CTL_EXE "LC_ALL=C.UTF-8 wine " WINDOWS_STAGE "/bin/trace-ctl.exe"
#define SOURCES PROGRAMS "/windows"

#define SPINNER "spinner;with_large_frame;with_array;sort;qsort"
#define PASCAL_SPINNER "SHOP.CHECKOUT;SHOP.TCART.TOTAL;SHOP.TCART.PRICE;SHOP.SPIN"

SCENARIO_SUITE(sampling);

static bool is_32(void)
{
    return getenv("SAMPLED_BITS") != NULL;
}

static const char *triple(void)
{
    return is_32() ? "i686-w64-mingw32" : "x86_64-w64-mingw32";
}

static void build_with_gcc(const char *arguments)
{
    run_ok("%s-gcc -O2 -fno-ipa-sra -fno-ipa-cp %s", triple(), arguments);
}

static void build_with_clang(const char *arguments)
{
    run_ok("clang --target=%s -O2 -fomit-frame-pointer -fuse-ld=lld "
           "-L\"$(dirname \"$(%s-gcc -print-libgcc-file-name)\")\" %s",
           triple(), triple(), arguments);
}

static void build_with_pascal(const char *flags)
{
    const char *system = is_32() ? "win32" : "win64";
    run_ok("%s -n -O2 -XX -T%s -Fu" TEST_BUILD_DIR "/pascal/%s -FE. %s " SOURCES "/shop.pas",
           is_32() ? "ppc386" : "ppcx64", system, system, flags);
}

static int pid_of_server(void)
{
    return (int)strtol(file_read("pid"), NULL, 10);
}

static int hot_line(const char *source)
{
    return (int)strtol(run_ok("grep -n 'the hot line' " SOURCES "/%s", source).out, NULL, 10);
}

static void sample_server(const char *options)
{
    run_ok(CTL_EXE " sample %d --for 50ms -o samples.trc %s", pid_of_server(), options);
}

/* Expects a stack that runs from the start of a thread through frames that match a pattern. */
static void expect_stack(const char *frames)
{
    run_ok(ANALYZE " samples.trc --format folded > folded");
    expect(run("grep -v 'missing frames' folded | grep -Eq ';%s[; ]'", frames).status == 0,
           "no whole stack has %s:\n%s", frames, file_read("folded"));
}

static void expect_line(const char *function, const char *file, int line)
{
    json_t *lines = report("samples.trc --by-line");
    json_t *row = report_row(lines, "function", function);
    expect(row && text_has(member_string(row, "file"), file) && member_integer(row, "line") == line,
           "%s is not at line %d: %s", function, line, json_text(lines));
}

static void expect_sampled_c(const char *options)
{
    struct process server = server_start("nice wine sampled.exe 2");
    sample_server(options);
    server_finish(server);
    expect_stack("BaseThreadInitThunk;" SPINNER ";.*compare");
    expect_stack("BaseThreadInitThunk;worker;wait_for_work;Sleep");
    expect_stack("main;serve;fgets");
}

Test(sampling, whole_stacks_and_states_without_frame_pointers)
{
    build_with_gcc("-fomit-frame-pointer " SOURCES "/sampled.c -o sampled.exe");
    expect_sampled_c("");
    json_t *samples = report("samples.trc");
    expect(report_total(samples, "compare", "exclusive_ns") > 0 &&
               report_total(samples, "compare", "waiting_ns") == 0 &&
               report_total(samples, "wait_for_work", "inclusive_waiting_ns") > 0,
           "%s", json_text(samples));
}

Test(sampling, names_and_lines_from_a_pdb)
{
    build_with_clang("-g -gcodeview -s -Wl,-pdb=sampled.pdb " SOURCES "/sampled.c -o sampled.exe");
    expect_sampled_c("");
    expect_line("compare", "sampled.c", hot_line("sampled.c"));
}

Test(sampling, names_from_a_map_beside_the_program_or_given)
{
    build_with_gcc("-s -ffunction-sections -Wl,-Map=sampled.map " SOURCES
                   "/sampled.c -o sampled.exe");
    expect_sampled_c("");
    run_ok("mv sampled.map earlier.map");
    build_with_clang("-s -Wl,-Xlink=-map:link.map " SOURCES "/sampled.c -o sampled.exe");
    expect_sampled_c("--symbols link.map");
}

Test(sampling, a_map_of_another_build_gives_no_names)
{
    build_with_gcc("-s -ffunction-sections -Wl,-Map=sampled.map " SOURCES
                   "/sampled.c -o sampled.exe");
    build_with_gcc("-s -O0 " SOURCES "/sampled.c -o sampled.exe");
    struct process server = server_start("nice wine sampled.exe 0");
    sample_server("");
    server_finish(server);
    expect_stack("BaseThreadInitThunk(;sampled.exe[+]0x[0-9a-f]+){4};qsort");
    expect(text_has(report_warnings(report("samples.trc")), "sampled.map is not used"), "%s",
           report_warnings(report("samples.trc")));
}

Test(sampling, free_pascal_with_its_map)
{
    build_with_pascal("-Xs -Xm");
    struct process server = server_start("nice wine shop.exe 2>/dev/null");
    sample_server("");
    server_finish(server);
    expect_stack(PASCAL_SPINNER);
    expect_stack("SHOP.SERVE;SYSTEM.EOF[(][)];SYSTEM.EOF[(]TEXT[)]");
}

Test(sampling, units_routines_and_lines_from_a_delphi_map)
{
    build_with_pascal("-gw2");
    run_ok("%s-objdump -h -t --dwarf=decodedline shop.exe > listing && %s-strip shop.exe && "
           "{ grep -v '^shop.pas' listing; grep '^shop.pas' listing; } | "
           "awk -f " TEST_SOURCE_DIR "/test/scenarios/wine/delphi_map.awk > shop.map",
           triple(), triple());
    struct process server = server_start("nice wine shop.exe 2>/dev/null");
    sample_server("");
    server_finish(server);
    expect_stack("Shop.Checkout;Shop.TCart.Total;Shop.TCart.Price;Shop.Spin");
    expect_line("Shop.Spin", "C:/Code/Shop.dpr", hot_line("shop.pas"));
    json_t *files = report("samples.trc --by-file");
    expect(report_row(files, "file", "C:/Code/Shop.dpr"), "%s", json_text(files));
}

Test(sampling, a_command_with_its_child_plugins_fiber_and_deep_stack)
{
    build_with_gcc(SOURCES "/job.c -o job.exe -lntdll");
    for (const char *name = "ab"; *name; name++)
        build_with_gcc(text("-shared -Wl,--image-base=0x30000000,--disable-dynamicbase "
                            "-DPLUGIN=in_%c " SOURCES "/job.c -o %c.dll",
                            *name, *name));
    struct outcome outcome =
        run(CTL_EXE " sample -o samples.trc -- job.exe a.dll b.dll deep fiber child");
    expect(outcome.status == 7 && strcmp(outcome.out, "done\r\ndone\r\n") == 0, "status %d: %s%s",
           outcome.status, outcome.out, outcome.err);
    expect_stack("main;use_plugin;enter .a.dll.;in_a;stay");
    expect_stack("main;use_plugin;enter .b.dll.;in_b;stay");
    expect_stack("main(;descend){401};stay");
    expect_stack("on_fiber;stay");
    expect_stack("main;in_child;stay");
}

static json_t *row_with(const json_t *stacks, const char *function)
{
    json_t *rows = member(stacks, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (text_has(json_text(json_array_get(rows, i)), text("\"%s\"", function)))
            return json_array_get(rows, i);
    require(false, "no stack has %s: %s", function, json_text(stacks));
    return NULL;
}

Test(sampling, stacks_and_top)
{
    build_with_gcc(SOURCES "/sampled.c -o sampled.exe");
    struct process server = server_start("nice wine sampled.exe 100");
    /* The last worker may still be on its way into the wait. */
    await_success(CTL_EXE " stacks %d | grep -q '100 threads'", pid_of_server());
    json_t *stacks = json_of(CTL_EXE " stacks %d", pid_of_server());
    json_t *workers = row_with(stacks, "wait_for_work");
    expect(member_integer(workers, "threads") == 100 && text_has(json_text(workers), "wörker") &&
               member_integer(row_with(stacks, "compare"), "threads") == 1,
           "%s", json_text(stacks));

    struct process top = server_start(text(CTL_EXE " top %d --interval 50ms", pid_of_server()));
    kill(top.pid, SIGINT);
    struct outcome outcome = process_finish(top);
    expect(outcome.status == 0 && text_has(outcome.out, "compare"), "status %d:\n%s%s",
           outcome.status, outcome.out, outcome.err);
    server_finish(server);
}

Test(sampling, waiting_threads_are_suspended_once)
{
    build_with_gcc(SOURCES "/sampled.c -o sampled.exe");
    struct process server = server_start("nice wine sampled.exe 200");
    const char *said =
        run_ok(CTL_EXE " sample %d --for 100ms --rate 100 -o samples.trc", pid_of_server()).err;
    server_finish(server);
    expect(text_has(said, " of 202 threads") && strtol(strstr(said, "took ") + 5, NULL, 10) < 100,
           "%s", said);
    json_t *samples = report("samples.trc");
    expect(report_total(samples, "wait_for_work", "inclusive_waiting_ns") > 200 * 50000000LL, "%s",
           json_text(samples));
}

Test(sampling, the_program_runs_on_if_the_sampler_is_killed)
{
    build_with_gcc(SOURCES "/job.c -o job.exe -lntdll");
    struct outcome outcome = run(CTL_EXE " sample -o samples.trc -- job.exe kill");
    expect(file_count("samples.trc") == 0 && text_has(outcome.out, "done"), "status %d: %s%s",
           outcome.status, outcome.out, outcome.err);
}
