/* The views of a parallel job, --by-rank and --imbalance, and merging its ranks in steps. */
#include <string.h>

#include "core/base/array.h"
#include "test/support/cli_harness.h"

CLI_SUITE(view_ranks);

/* The letters a to h are functions, and i is MPI_Barrier. All ranks have the same pid. */
static struct trace_builder *start_rank(int rank, int count, const char *script)
{
    struct trace_builder *builder = cli_letters();
    builder_function(builder, "MPI_Barrier");
    builder->process.pid = 7;
    builder->process.run_id = 99;
    builder->process.job = span_of_text("job");
    builder->process.rank = span_of_text(cli_text("%d", rank));
    builder->process.rank_count = (uint64_t)count;
    builder->process.host = span_of_text(cli_text("node%d", rank));
    cli_play(builder, script);
    return builder;
}

static void save_rank(int rank, int count, const char *script)
{
    cli_save(start_rank(rank, count, script), cli_text("%d.trc", rank));
}

/* Rank 1 holds the others up in c, which rank 2 never calls. */
static void save_job(void)
{
    save_rank(0, 3, "a 10 b 100 . c 200 . i 500 ~200 . .");
    save_rank(1, 3, "a 10 b 100 . c 300 c 400 . ~190 . i 10 . .");
    save_rank(2, 3, "a 10 b 130 . i 800 d 70 . . .");
}

Test(view_ranks, the_rank_with_most_time_outside_mpi_leads)
{
    save_job();
    cli_expect_rows(
        ". --by-rank",
        "[{'rank': 1, 'host': 'node1', 'pid': 7, 'calls': 5, 'inclusive_ns': 1010, 'mpi_ns': 10},"
        " {'rank': 0, 'mpi_net_ns': 700, 'mpi_waiting_ns': 200, 'processes': 1},"
        " {'rank': 2, 'mpi_ns': 870}]");
    cli_expect_text(cli_run(". --by-rank --running").out,
                    "3 ranks: net running time\n\n"
                    "outside MPI  in MPI     time  waiting  calls  rank\n"
                    "     810 ns   10 ns   820 ns   190 ns      5  1 on node1\n"
                    "     310 ns  500 ns   810 ns   200 ns      4  0 on node0\n"
                    "     140 ns  870 ns  1.01 us     0 ns      4  2 on node2\n\n"
                    "Rank 1 has the most time outside MPI, 93% above the mean; --imbalance shows "
                    "in which functions.\n");
    cli_expect_rows(". --by-rank --sort name", "[{'rank': 0}, {'rank': 1}, {'rank': 2}]");
}

Test(view_ranks, imbalance_has_the_least_mean_and_most)
{
    save_job();
    cli_expect_rows(
        ". --imbalance",
        "[{'function': 'c', 'least_ns': 0, 'mean_ns': 363, 'most_ns': 890,"
        "  'excess_ns': 527, 'most_rank': 1, 'ranks': 2, 'calls': 3, 'mpi': false},"
        " {'function': 'MPI_Barrier', 'least_ns': 10, 'most_ns': 800, 'most_rank': 2, 'mpi': true},"
        " {'function': 'd', 'mpi': true},"
        " {'function': 'b', 'least_ns': 100, 'mean_ns': 110, 'most_ns': 130},"
        " {'function': 'a', 'excess_ns': 0, 'most_rank': 0}]");
    cli_expect_part(cli_run(". --imbalance").out, "greatest for c, in rank 1.\n");
    cli_expect_rows(". --imbalance --sort inclusive --running --top 1",
                    "[{'function': 'MPI_Barrier', 'mean_ns': 460, 'most_ns': 870}]");
    cli_expect_rows(". --imbalance --sort inclusive --top 1",
                    "[{'function': 'c', 'most_ns': 890}]");
}

Test(view_ranks, imbalance_follows_focus_exclusion_and_windows)
{
    save_job();
    cli_expect_rows(". --imbalance --focus b", "[{'function': 'b', 'most_ns': 130}]");
    cli_expect_rows(". --imbalance --exclude 'b;c' --top 1",
                    "[{'function': 'a', 'least_ns': 140, 'most_ns': 1000, 'most_rank': 1}]");
    cli_expect_rows(". --imbalance --to 100ns --sort name",
                    "[{'function': 'a', 'most_ns': 10}, {'function': 'b', 'least_ns': 90}]");
}

Test(view_ranks, a_rank_includes_its_children_and_other_processes_stand_apart)
{
    save_job();
    cli_save(start_rank(2, 3, "c 1000 ."), "child.trc");
    cli_save(cli_sample(), "launcher.trc");
    cli_expect_rows(". --by-rank", "[{'rank': 1}, {'rank': 0}, {'rank': 2, 'processes': 2, "
                                   "'inclusive_ns': 2010, 'outside_mpi_ns': 140},"
                                   " {'rank': null, 'calls': 11, 'mpi_ns': null}]");
    cli_expect_rows(". --imbalance --top 1",
                    "[{'function': 'c', 'least_ns': 200, 'most_ns': 1000, 'most_rank': 2}]");
    cli_expect_error("launcher.trc --by-rank", "no trace is of a rank");
    cli_expect_error("launcher.trc --imbalance", "no trace is of a rank");
}

/* Rank 0 has an idle thread, rank 1 calls MPI on two threads, and rank 2 lacks its outermost
 * function. */
Test(view_ranks, only_threads_that_call_mpi_have_time_outside_it)
{
    static const char *const HELPERS[] = {"h ~5000 .", "h 30 i 900 . ."};
    for (int rank = 0; rank < 2; rank++) {
        struct trace_builder *builder = start_rank(rank, 3, "a 100 i 900 . .");
        builder_thread(builder, 2);
        cli_play(builder, HELPERS[rank]);
        cli_save(builder, cli_text("%d.trc", rank));
    }
    save_rank(2, 3, "b 110 . i 890 .");
    cli_expect_rows(". --by-rank",
                    "[{'rank': 1, 'outside_mpi_ns': 130}, {'rank': 2, 'outside_mpi_ns': 110},"
                    " {'rank': 0, 'outside_mpi_net_ns': 100, 'inclusive_ns': 6000}]");
}

Test(view_ranks, missing_ranks_are_named_except_in_a_step_of_merging)
{
    save_rank(0, 5, "a 10 .");
    save_rank(2, 5, "a 10 .");
    cli_expect_part(cli_run(".").err, "the job has 5 ranks, but the inputs lack rank 1 and 2 more");
    cli_expect_text(cli_run("2.trc -o part.trc").err, "");
}

Test(view_ranks, a_message_of_all_ranks_is_not_repeated_for_each)
{
    for (int rank = 0; rank < 4; rank++) {
        struct trace_builder *builder = start_rank(rank, 4, "a 10 .");
        builder_note(builder, "a message");
        cli_save(builder, cli_text("%d.trc", rank));
    }
    cli_expect_document(
        ".",
        "{'warnings': ['./0.trc: a message', './1.trc, and perhaps further ranks: a message']}");
}

Test(view_ranks, ranks_without_a_job_are_no_repetitions)
{
    for (int rank = 0; rank < 3; rank++) {
        struct trace_builder *builder = start_rank(rank, 3, "a 10 .");
        builder->process.job = span_of_text("");
        builder->process.run_id += (uint64_t)rank;
        cli_save(builder, cli_text("%d.trc", rank));
    }
    cli_expect_document(".", "{'runs': 1}");
}

static void expect_same_reports(const char *whole, const char *merged)
{
    static const char *const VIEWS[] = {
        "--by-function --percentiles",
        "--by-path --sort name",
        "--by-rank",
        "--imbalance",
        "--imbalance --sort inclusive --raw --running",
    };
    for (size_t i = 0; i < COUNT_OF(VIEWS); i++) {
        const char *expected = cli_run(cli_text("%s %s --format csv", whole, VIEWS[i])).out;
        cr_assert(strlen(expected) > 0);
        cli_expect_text(cli_run(cli_text("%s %s --format csv", merged, VIEWS[i])).out, expected);
    }
}

/* Each rank runs 0.4 ms outside its calls, which gets a row only when three are together. Rank 1
 * has a child, from which the first tree divides it. */
Test(view_ranks, every_tree_of_merges_equals_one_merge)
{
    static const char *const SCRIPTS[] = {"a 10 b 100 . c 200 . i 500 ~200 . .",
                                          "a 10 c 300 c 400 . . .", "a 10 b 130 . i 800 d 70 . . .",
                                          "a 10 c 700 . .", "b 90 . c 5 ."};
    cli_must("mkdir job");
    for (int i = 0; i < (int)COUNT_OF(SCRIPTS); i++) {
        struct trace_builder *builder = start_rank(i < 4 ? i : 1, 4, SCRIPTS[i]);
        builder->current->record.accounted_ns = 400000;
        cli_save(builder, cli_text("job/%d.trc", i));
    }
    cli_expect_part(cli_run("job --imbalance").out, "(outside traced functions)");
    cli_must("$ANALYZE job/[01].trc -o a.trc && $ANALYZE job/[34].trc -o b.trc && "
             "$ANALYZE b.trc job/2.trc -o c.trc && $ANALYZE c.trc a.trc -o first.trc && "
             "$ANALYZE job/[143].trc -o d.trc && $ANALYZE job/[20].trc -o e.trc");
    expect_same_reports("job", "first.trc");
    expect_same_reports("job", "e.trc d.trc");
}

Test(view_ranks, what_a_summary_cannot_tell_is_refused)
{
    save_job();
    cli_must("mkdir parts && $ANALYZE . -o parts/all.trc && $ANALYZE . --focus c -o parts/c.trc");
    cli_expect_rows("parts/c.trc --imbalance",
                    "[{'function': 'c', 'least_ns': 0, 'most_ns': 890}]");
    cli_expect_error("parts/all.trc --imbalance --focus c", "to the first step of merging");
    cli_must("$ANALYZE parts/all.trc --focus c -o parts/late.trc");
    cli_expect_part(cli_run("parts/late.trc --imbalance").err,
                    "lacks the ranks' times by function");
    cli_save(start_rank(2, 3, "c 1000 ."), "parts/child.trc");
    cli_expect_error("parts/all.trc parts/child.trc --imbalance",
                     "in a summary and in another input");
}
