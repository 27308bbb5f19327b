/* Where the trace goes: TRACE_OUT, links, and the files of simultaneous runs. */
#include "test/scenarios/harness/steps.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

SCENARIO_SUITE(output);

static void expect_owner_only(const char *path)
{
    struct stat status;
    require(stat(path, &status) == 0, "%s does not exist", path);
    expect((status.st_mode & 0777) == 0600, "%s has mode %o", path, status.st_mode & 0777);
}

static struct process start_waiting(const char *command)
{
    struct process process = process_start(command);
    process_await_line(&process);
    return process;
}

Test(output, clean_exit_leaves_one_file)
{
    build("output/work.c", "");
    expect_quiet(run("./program 5"));
    expect_files("out.trc");
    verify("out.trc", "calls work 5\nended exit");
}

Test(output, pid_and_program_name)
{
    build("output/work.c", "");
    const char *name = text("program-%d.x", run_ok("TRACE_OUT=%%e-%%p.x ./program 5").pid);
    verify(name, "calls work 5");
    expect(!file_exists("out.trc"), "out.trc was written as well");
}

Test(output, another_folder)
{
    build("output/work.c", "");
    expect_quiet(run("mkdir 'a b' && TRACE_OUT=\"$PWD/a b/run.trc\" ./program 5"));
    verify("a?b/run.trc", "calls work 5");
    expect_files("a b");
}

Test(output, null_device)
{
    build("output/work.c", "");
    expect_quiet(run("TRACE_OUT=/dev/null ./program 3000000"));
    expect_files("");
    struct stat status;
    expect(stat("/dev/null", &status) == 0 && S_ISCHR(status.st_mode), "the device was replaced");
}

Test(output, named_pipe)
{
    build("output/work.c", "");
    run_ok("mkfifo pipe");
    struct process reader = process_start("exec cat pipe > copy.trc");
    expect_quiet(run("TRACE_OUT=pipe ./program 3000000"));
    expect_quiet(process_finish(reader));
    verify("copy.trc", "calls work 3000000\nended exit");
    expect_files("copy.trc pipe");
}

Test(output, slow_reader_loses_nothing)
{
    build("output/incompressible.c", "");
    run_ok("mkfifo pipe");
    struct process reader = process_start("{ sleep 1; cat; } < pipe > copy.trc");
    expect_quiet(run("TRACE_OUT=pipe ./program"));
    expect_quiet(process_finish(reader));
    const json_t *info = json_array_get(member(report("copy.trc --info"), "rows"), 0);
    expect(member_integer(info, "calls") == 6000001 && member_boolean(info, "complete"),
           "calls are missing: %s", json_text(info));
}

Test(output, program_can_be_stopped_while_the_reader_stalls)
{
    build("output/incompressible.c", "");
    run_ok("mkfifo pipe");
    struct process reader = process_start("exec 3< pipe; exec cat");
    struct outcome outcome = run("TRACE_OUT=pipe timeout --preserve-status -k 20 1 ./program");
    expect(outcome.status == 128 + SIGTERM, "it ended with status %d", outcome.status);
    expect_quiet(process_finish(reader));
}

Test(output, replaces_the_last_run)
{
    build("output/work.c", "");
    expect_quiet(run("./program 1000000"));
    expect_quiet(run("./program 7"));
    expect_files("out.trc");
    verify("out.trc", "calls work 7\nended exit");
}

Test(output, spares_a_live_writer)
{
    build("output/work.c", "");
    struct process first = start_waiting("./program 5 wait");
    struct outcome second = run_ok("./program 7");
    const json_t *so_far = report("out.trc");
    expect(strcmp(member_string(so_far, "ended"), "running") == 0 &&
               report_total(so_far, "work", "calls") == 5,
           "not the first run's five calls: %s", json_text(so_far));
    expect_quiet(process_finish(first));
    verify("out.trc", "calls work 5\nended exit");
    verify(text("out.%d.trc", second.pid), "calls work 7\nended exit");
}

Test(output, simultaneous_runs)
{
    build("output/work.c", "");
    struct process processes[8];
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        processes[i] = process_start("./program 1000 wait");
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        process_await_line(&processes[i]);
    for (size_t i = 0; i < COUNT_OF(processes); i++)
        expect_quiet(process_finish(processes[i]));
    verify("*.trc", "traces 8\ncalls work 8000\nended exit");
}

Test(output, for_the_owner_only)
{
    build("output/work.c", "");
    struct process process = start_waiting("umask 0 && exec ./program 5 wait");
    expect_owner_only("out.trc");
    expect_owner_only("out.trc.live");
    expect_quiet(process_finish(process));
}

Test(output, other_names_of_the_file_keep_their_contents)
{
    build("output/work.c", "");
    run_ok("echo keep > notes && ln -s notes out.trc && ln -s notes out.trc.live && "
           "ln -s notes out.trc.lock");
    expect_quiet(run("./program 5 && rm out.trc && ln notes out.trc && ./program 6"));
    expect_quiet(run("rm out.trc && ln -s absent out.trc && ./program 7"));
    expect(strcmp(file_read("notes"), "keep\n") == 0, "the other file was overwritten");
    expect_files("notes out.trc out.trc.lock");
    verify("out.trc", "calls work 7\nended exit");
}

Test(output, standard_output_that_is_a_file)
{
    build("output/work.c", "");
    expect_quiet(run("TRACE_OUT=/dev/fd/1 ./program 5 > copy.trc"));
    verify("copy.trc", "calls work 5\nended exit");
    expect_files("copy.trc");
}
