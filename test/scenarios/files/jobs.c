/* The ranks of a parallel job are one run: under Open MPI, and on hosts that share a folder. */
#include "test/scenarios/harness/attaching.h"
#include "test/scenarios/harness/steps.h"

#include <string.h>

SCENARIO_SUITE(jobs);

/* The ranks talk through shared memory only, and give up the processor while they wait. */
#define MPIRUN                                                                                     \
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl "           \
    "self,vader "                                                                                  \
    "--mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 --mca orte_tmpdir_base \"$PWD\" "
#define SOLVER TEST_SOURCE_DIR "/examples/solver.c"

static void expect_solver(const char *command)
{
    struct outcome outcome = run_ok("%s", command);
    expect(!strcmp(outcome.out, "hottest 1500\n") && !text_has(outcome.err, "trace"),
           "it says %s%s", outcome.out, outcome.err);
    json_t *functions = report(". --imbalance"), *melt = report_row(functions, "function", "melt");
    require(melt && member_boolean(functions, "complete"), "%s", json_text(functions));
    expect(member_integer(functions, "runs") == 1 && member_integer(melt, "most_rank") == 1 &&
               member_integer(melt, "ranks") == 1 && member_integer(melt, "least_ns") == 0,
           "%s", json_text(melt));
    verify(".", "calls main 2\ncalls melt 100\ncalls MPI_Allreduce 200\ncalls MPI_Sendrecv 400");
    json_t *ranks = member(report(". --by-rank --sort name"), "rows");
    require(json_array_size(ranks) == 2, "%s", json_text(ranks));
    for (size_t i = 0; i < 2; i++)
        expect(member_integer(json_array_get(ranks, i), "rank") == (long long)i &&
                   member_integer(json_array_get(ranks, i), "mpi_ns") > 0,
               "%s", json_text(ranks));
}

Test(jobs, open_mpi_with_a_program_that_was_not_rebuilt)
{
    run_ok("mpicc -O2 " SOLVER " -o program");
    expect_quiet(run(MPIRUN "-n 32 " CTL " run true"));
    json_t *ranks = report(". --by-rank");
    expect(json_array_size(member(ranks, "rows")) == 32 && member_integer(ranks, "runs") == 1, "%s",
           json_text(ranks));
    expect_solver(MPIRUN "-n 2 " CTL " run ./program");
}

Test(jobs, open_mpi_with_a_linked_program)
{
    run_ok("mpicc -O2 -finstrument-functions " SOLVER " " LINK_TRACE " -o program");
    expect_solver(MPIRUN "-n 2 -x TRACE_LIBRARY_CALLS=1 ./program");
}

/* Each rank has a host name and pids of its own. As in a container, Open MPI gives both jobs the
 * same namespace. */
Test(jobs, hosts_with_equal_pids_share_a_folder)
{
    skip_unless_it_works("unshare --uts --mount --pid --fork --mount-proc true");
    build(STEPS, "");
    static const char *const outputs[] = {"out.trc", "out.trc", "out.%p.trc"};
    for (size_t job = 0; job < COUNT_OF(outputs); job++) {
        int count = 6 - (int)job;
        expect_quiet(
            run("for rank in $(seq 0 %d); do PMIX_NAMESPACE=1 OMPI_COMM_WORLD_RANK=$rank "
                "OMPI_MCA_orte_precondition_transports=%zu TRACE_OUT=%s "
                "unshare --uts --mount --pid --fork --mount-proc sh -c \"echo node$rank "
                ">/proc/sys/kernel/hostname; exec ./program work=1 fork work=10 end wait\" "
                "& done; wait",
                count - 1, job, outputs[job]));
        expect_work(".", 11LL * count);
        json_t *ranks = report(". --by-rank"), *third = report_row(ranks, "host", "node3");
        require(third && json_array_size(member(ranks, "rows")) == (size_t)count, "%s",
                json_text(ranks));
        expect(member_integer(third, "rank") == 3 && member_integer(third, "pid") == 1 &&
                   member_integer(third, "processes") == 2 && member_integer(ranks, "runs") == 1,
               "%s", json_text(ranks));
    }
    expect_work("out.rank-3.*trc", 11);
}

#define IN_JOB(name) "SLURM_JOB_ID=" name " SLURM_STEP_ID=0 SLURM_PROCID"

/* The file stands for the turn of a rank on another host, whose locks do not reach this one. That
 * rank is about to remove the old trace, so a new one of that name would be lost. */
Test(jobs, a_rank_waits_for_the_turn_of_another_host)
{
    build(STEPS, "");
    expect_quiet(run(IN_JOB("1") "=1 ./program work=1 && touch out.trc.lock"));
    struct process rank = process_start(IN_JOB("2") "=1 exec ./program work=20");
    await_success("grep -qx trace-writer /proc/%d/task/*/comm", rank.pid);
    expect_work("out.rank-1.trc", 1);
    run_ok("rm out.rank-1.trc out.trc.lock");
    expect_quiet(process_finish(rank));
    /* Once the job has a trace, its ranks need no turn. */
    expect_quiet(run("touch out.trc.lock && " IN_JOB("2") "=0 ./program work=300"));
    expect_files("out.rank-1.trc out.trc out.trc.lock");
    expect_work(".", 320);
}

Test(jobs, folded_paths_count_by_function)
{
    build(STEPS, "");
    expect_quiet(
        run("for rank in 0 1; do TRACE_MODE=summary TRACE_MAX_PATHS=1 TRACE_TINY=time " IN_JOB(
            "1") "=$rank ./program work=$rank other-work; done"));
    json_t *work = report_row(report(". --imbalance --raw"), "function", "work");
    require(work, "no row");
    expect(member_integer(work, "most_rank") == 1 &&
               member_integer(work, "most_ns") == member_integer(work, "exclusive_ns"),
           "%s", json_text(work));
}

Test(jobs, sampled_commands_know_their_rank)
{
    run_ok("for rank in 0 1; do " IN_JOB("1") "=$rank " CTL
                                              " sample -o out.trc -- sleep 0.05; done");
    json_t *ranks = member(report("out.trc out.rank-1.trc --by-rank --sort name"), "rows");
    expect(json_array_size(ranks) == 2 && member_integer(json_array_get(ranks, 1), "rank") == 1,
           "%s", json_text(ranks));
}

Test(jobs, an_attached_process_knows_its_rank)
{
    build_plain("confined.c", "");
    struct process server = server_start(IN_JOB("1") "=5 exec ./program");
    for (long calls = 1; calls <= 2; calls++) {
        attach(server.pid, "");
        server_step(&server, calls);
        detach(server.pid);
        expect_path_calls(".", "main;serve;step", calls);
    }
    server_finish(server);
    json_t *ranks = member(report("out.rank-5.trc --by-rank"), "rows");
    expect(member_integer(json_array_get(ranks, 0), "rank") == 5, "%s", json_text(ranks));
}
