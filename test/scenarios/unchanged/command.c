/* The command line of trace-ctl run. */
#include "../harness/ctl_support.h"

#include <signal.h>
#include <string.h>

SCENARIO_SUITE(run_command);

Test(run_command, passes_on_streams_status_and_signal)
{
    struct outcome outcome = run("echo in | " CTL " run sh -c 'cat; echo err >&2; exit 7' -o x");
    expect(outcome.status == 7 && !strcmp(outcome.out, "in\n") && !strcmp(outcome.err, "err\n"),
           "status %d, \"%s\" and \"%s\"", outcome.status, outcome.out, outcome.err);
    expect(run(CTL " run -- sh -c 'kill -TERM $$'").status == -SIGTERM, "no SIGTERM");
    const char *ignored = "grep SigIgn /proc/self/status";
    expect(!strcmp(run_ok(CTL " run %s", ignored).out, run_ok("%s", ignored).out),
           "other signals are ignored");
}

Test(run_command, follows_a_script_into_another_folder)
{
    build_as(unchanged_builds, "unchanged/lopsided.c", "");
    run_ok("mkdir 'a%%p' 'a%%p/inner' && cd 'a%%p' && printf '#!/bin/sh\\ncd inner\\n"
           "../../program\\nexec ../../program\\n' >script && chmod +x script && " CTL
           " run -o run.trc ./script");
    verify("a%p/run*.trc", "calls heavy 2\ncalls light 4");
}

Test(run_command, follows_programs_that_get_another_environment)
{
    build_as(unchanged_builds, "unchanged/bare_environment.c", "");
    run_ok("mkdir -p 'a b' && cp -a " STAGE "/bin " STAGE "/lib 'a b'");
    const char *const tools[] = {CTL, "'a b'/bin/trace-ctl"};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        expect_quiet(run("%s run -o %zu.trc env -i ./program", tools[i], i));
        verify(text("%zu*.trc", i), "calls check_environment 5");
    }
}

Test(run_command, refuses_what_it_cannot_hook)
{
    run_ok("echo 'int main(void) { return 0; }' >p.c && gcc -static p.c -o static && gcc p.c -o p");
    expect_refusal(run(CTL " run ./static"), "is linked statically");
    run_ok("printf '#!%%s/static\\n' \"$PWD\" >script && chmod +x script");
    expect_refusal(run(CTL " run ./script"), "static is linked statically");
    run_ok("for name in arm i386; do cp p $name; done && printf '\\267' | dd of=arm bs=1 seek=18 "
           "conv=notrunc && printf '\\3' | dd of=i386 bs=1 seek=18 conv=notrunc");
    expect_refusal(run(CTL " run ./arm"), "is not for x86-64");
    expect_refusal(run(CTL " run ./i386"), "is a 32-bit program");
    run_ok("objcopy --add-section .gopclntab=p.c p go");
    expect_refusal(run("PATH=. " CTL " run go"), "is written in Go");
    expect_refusal(run(CTL " run ./missing"), "cannot run ./missing: No such file");
    expect_refusal(run(CTL " run"), "run needs a command");
    expect_refusal(run(CTL " run --mode fast ./p"), "--mode takes events, summary or ring");
    expect_refusal(run(CTL " run --exclude @missing ./p"), "missing");
    expect_refusal(run(CTL " run --hot p.c ./p"), "p.c");
    expect(file_count("*.trc") == 0, "a refused command has left a trace");
}

Test(run_command, refuses_a_set_uid_program)
{
    skip_unless_root();
    run_ok("cp /bin/true other && chown 65534 other && chmod u+s other");
    expect_refusal(run(CTL " run ./other"), "is set-uid");
}

Test(run_command, filters_choose_what_is_hooked)
{
    build_as(unchanged_builds, "unchanged/lopsided.c", "");
    expect_quiet(run(CTL " run --include light --include nanosleep --mode summary ./program"));
    verify("out.trc", "only light;nanosleep\ncalls light 2");
    expect(text_has(run_ok(ANALYZE " out.trc --info").out, "1 of 1 function in program"), "count");
    expect_quiet(run("TRACE_EXCLUDE=heavy " CTL " run ./program"));
    verify("out.trc", "calls heavy 0\npath main 1\npath main;nanosleep 1");
    expect_one_line(run(CTL " run --module 'libnone*' --module libc ./program"),
                    "no library that could get hooks matches 'libnone*'");
}

Test(run_command, hot_hooks_what_mattered)
{
    build_as(unchanged_builds, "unchanged/lopsided.c", "");
    run_ok(CTL " run -o first.trc ./program && " CTL " sample -o sample.trc -- ./program");
    const char *const profiles[] = {"first.trc", "sample.trc"};
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        expect_quiet(run(CTL " run --hot %s ./program", profiles[i]));
        verify("out.trc", "path main 1\npath main;heavy 1\ncalls light 0");
    }
    run_ok("cp program named && strip program && " CTL " run --hot first.trc ./program");
    const json_t *named = report("out.trc --by-function --symbols named");
    expect(report_total(named, "heavy", "calls") == 1 && !report_row(named, "function", "light"),
           "a stripped copy has other hooks");
}

Test(run_command, instrumented_code_is_counted_once)
{
    struct program program = program_load("calls/paths.c", "");
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        scratch_enter(variant->name);
        build_traced(&program, variant);
        expect_quiet(run(CTL " run ./program"));
        verify_directives("out.trc", &program.directives);
    }
}
