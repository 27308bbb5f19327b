/* A run is a process and all that it starts, or a job. Its files stay together, and give way to the
 * next run's together. */
#include "test/scenarios/harness/steps.h"

#include <signal.h>
#include <string.h>

SCENARIO_SUITE(runs);

static struct process start_pausing(const char *command)
{
    struct process process = process_start(command);
    process_await_line(&process);
    return process;
}

Test(runs, new_run_replaces_all_files_of_the_last)
{
    build(STEPS, "");
    for (int i = 0; i < 2; i++) {
        expect_quiet(run("./program fork work=10 end fork work=10 _exit end "
                         "fork work=10 'exec=./program work=10' end fork failed-exec end "
                         "fork quick-exit end wait work=1"));
        expect_work(".", 41);
    }
    expect_quiet(run("rm out.trc && ./program work=3"));
    expect_files("out.trc");
}

Test(runs, files_that_the_user_has_named_stay)
{
    build(STEPS, "");
    expect_quiet(run("./program work=1 snapshot && cp out.trc out.1.trc && cp out.trc out.old.trc "
                     "&& echo text > out.2.trc && ./program work=2"));
    expect_files("out.1.trc out.2.trc out.N.snapshot-1.trc out.old.trc out.trc");
    run_ok("rm out.1.trc out.2.trc out.old.trc");
    expect_work(".", 2);
    expect(text_has(report_warnings(report(".")), "snapshot-1.trc: left out"), "no word of it");
}

Test(runs, traces_named_by_their_pid_stay)
{
    build(STEPS, "");
    expect_quiet(run("TRACE_OUT=out.%%p.trc ./program work=1 && ./program work=2"));
    expect_files("out.N.trc out.trc");
}

Test(runs, under_a_hard_limit_on_locks)
{
    build(STEPS, "");
    expect_quiet(run("ulimit -x 1000 && ./program work=70 'exec=exec ./program work=5'"));
    expect_work(".", 75);
}

Test(runs, child_with_an_empty_environment_outlives_its_parent)
{
    build(STEPS, "");
    expect_quiet(run("(exec ./program work=70 \"spawn=while kill -0 $BASHPID; do /bin/sleep 0.01; "
                     "done 2>&-; ./program work=5; ./program work=5\") | cat"));
    expect_work("out.trc", 70);
    expect_work(".", 80);
}

Test(runs, straggler_leaves_the_next_run_alone)
{
    build(STEPS, "");
    struct process first =
        start_pausing("exec 3<&0; ./program 'spawn=read line <&3; ./program work=5'; echo");
    expect_quiet(run("./program work=70"));
    expect_quiet(process_finish(first));
    expect_work("out.trc", 70);
}

Test(runs, living_run_keeps_its_files)
{
    build(STEPS, "");
    struct process daemon = start_pausing("./program work=1 fork work=10 end wait daemon work=100 "
                                          "outlive pause");
    expect_quiet(run("./program work=1000"));
    expect_quiet(process_finish(daemon));
    expect_work("out.trc", 1000);
    expect_work(".", 1111);
    expect_quiet(run("./program work=2"));
    expect_files("out.trc");
}

Test(runs, latest_crash_is_kept)
{
    build(STEPS, "");
    expect(run("./program work=111 fork work=1 end wait abort").status == -SIGABRT, "no crash");
    expect(text_has(run("./program work=777 abort").err, "out.crashed.trc"), "no word of it");
    expect_one_line(run("./program work=5"), "out.crashed.trc");
    expect(text_has(report_warnings(report("out.trc")), "out.crashed.trc"), "the trace is silent");
    expect_quiet(run("./program work=6"));
    expect_files("out.crashed.trc out.crashed.trc.live out.trc");
    verify("out.crashed.trc", "calls work 777\nended abrupt");
    expect_work(".", 6);
}

Test(runs, run_with_a_crashed_worker_is_kept_whole)
{
    build(STEPS, "");
    run_ok("./program work=1 fork work=10 abort end fork work=100 _exit=3 end wait");
    expect_one_line(run("./program work=5"), "out.crashed.");
    expect_work("out.crashed*.trc", 111);
}

#define OPEN_MPI(job) "PMIX_NAMESPACE=" job " OMPI_COMM_WORLD_RANK"

static void run_job(const char *variables, int ranks, const char *steps, const char *separator)
{
    expect_quiet(run("for rank in $(seq %d -1 0); do %s=$rank ./program %s %s done; wait",
                     ranks - 1, variables, steps, separator));
}

Test(runs, each_rank_keeps_a_trace)
{
    static const char *const launchers[] = {
        (OPEN_MPI("a")),
        "PMIX_NAMESPACE=b PMIX_RANK",
        "SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID",
        "SLURM_JOB_ID=1 SLURM_STEP_ID=1 SLURM_PROCID",
        "PMI_SIZE=$((ranks)) PMI_RANK",
    };
    build(STEPS, "");
    for (int i = 0; i < 2 * (int)COUNT_OF(launchers); i++) {
        int ranks = 16 - i;
        const char *launcher = launchers[i % (int)COUNT_OF(launchers)];
        run_job(text("ranks=%d; %s", ranks, launcher), ranks, "work=1 fork work=10 end wait",
                i % 2 ? "&" : ";");
        expect_work(".", 11LL * ranks);
        expect_work("out.trc", 1);
        expect_work("out.rank-3.trc", 1);
    }
}

Test(runs, two_jobs_in_one_folder_stay_apart)
{
    build(STEPS, "");
    struct process first = start_pausing(OPEN_MPI("a") "=0 exec ./program work=1 pause");
    expect_quiet(run(OPEN_MPI("a") "=1 ./program work=1"));
    run_job(OPEN_MPI("b"), 3, "work=100", ";");
    expect_quiet(process_finish(first));
    expect_work(".", 300);
    expect(text_has(report_warnings(report(".")), "another job"), "no word of the other job");
    expect_work("*.trc", 302);
}

Test(runs, unrecorded_child_makes_the_run_incomplete)
{
    build(STEPS, "");
    expect_one_line(run("./program work=1 fork no-files work=7 end wait"), "too many open files");
    expect_incomplete("out.trc", "not recorded in full");
    expect_one_line(run("./program work=1 fork outlive no-files work=7 end"), "too many");
    expect_incomplete("out.trc", "too many open files");
    expect_one_line(run("./program 'sh=TRACE_OUT=absent/x.trc ./program work=7'"), "absent/x.trc");
    expect_incomplete("out.trc", "absent/x.trc");
}

Test(runs, patterns_are_unused_only_if_no_process_matches)
{
    static const char *const launches[] = {
        "fork work=3 other-work end wait",    "other-work work=3 fork work=1 end wait",
        "'sh=./program work=3 other-work'",   "'sh=TRACE_OUT=%p.x ./program work=3 other-work'",
        "fork outlive work=3 other-work end",
    };
    build(STEPS, "");
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        expect_quiet(run("TRACE_EXCLUDE=other_work TRACE_PATCH=0 ./program %s", launches[i]));
        expect(!text_has(report_warnings(report(".")), "no function"), "%s warns", launches[i]);
        expect_one_line(
            run("TRACE_EXCLUDE='other_work;wrok' TRACE_PATCH=0 ./program %s", launches[i]),
            "matches 'wrok'");
    }
}

/* Under root, the run ends so soon that its keeper may not have run yet. */
Test(runs, a_keeper_does_not_pass_for_a_process_of_the_run)
{
    build(STEPS, "");
    for (int i = 0; i < 100; i++)
        expect_one_line(run("TRACE_EXCLUDE=wrok ./program work=3 fork work=1 end wait"),
                        "matches 'wrok'");
}

Test(runs, messages_are_in_the_trace)
{
    build(STEPS, "");
    run_ok("TRACE_MODE=evnts TRACE_OUTPUT=x ./program work=1 2>/dev/null");
    const char *warnings = report_warnings(report("out.trc"));
    expect(text_has(warnings, "TRACE_MODE=evnts") && text_has(warnings, "TRACE_OUTPUT"),
           "the trace says only: %s", warnings);
}

Test(runs, live_file_of_the_next_run_stays)
{
    build(STEPS, "");
    struct process first = start_pausing("exec ./program work=1 pause");
    run_ok("mv out.trc first.trc");
    struct process second = start_pausing("exec ./program work=2 pause abort");
    expect_quiet(process_finish(first));
    process_finish(second);
    verify("out.trc", "calls work 2\nended abrupt");
}
