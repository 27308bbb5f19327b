/* However a process dies, its trace holds every call and says where each thread stood. */
#include "test/scenarios/harness/scenario.h"
#include "test/scenarios/programs/crashes/counters.h"

#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

SCENARIO_SUITE(crashes);

static void expect_stack(const json_t *stacks, const char *frames)
{
    const json_t *rows = member(stacks, "rows");
    bool found = false;
    for (size_t i = 0; i < json_array_size(rows); i++)
        found |= strcmp(json_text(member(json_array_get(rows, i), "stack")), frames) == 0;
    expect(found, "no thread stands at %s: %s", frames, json_text(rows));
}

static void die_by(const char *death, int status, const struct variant *variants)
{
    scenario("crashes/die.c", variants, text("flags '-DDEATH=%s'\nstatus %d", death, status));
    const json_t *stacks = report("out.trc --stacks");
    expect_stack(stacks, "[\"main\", \"die\"]");
    expect_stack(stacks, "[\"worker\", \"wait_forever\"]");
}

Test(crashes, segmentation_fault)
{
    die_by("*(volatile int *)8 = 0", -SIGSEGV, usual_builds);
}

Test(crashes, aborted)
{
    die_by("abort()", -SIGABRT, every_hook);
}

Test(crashes, killed)
{
    die_by("raise(SIGKILL)", -SIGKILL, usual_builds);
}

Test(crashes, killed_counting_tiny)
{
    die_by("raise(SIGKILL)", -SIGKILL, counting_tiny);
}

static void end_after_tiny_calls(const char *ending)
{
    scenario("filters/tiny_to_the_end.c", counting_tiny, ending);
    expect_stack(report("out.trc --stacks"), "[\"main\"]");
    expect(report_total(report("out.trc"), "descend", "untimed_calls") > 0, "all were timed");
}

Test(crashes, tiny_calls_have_returned_at_a_kill)
{
    end_after_tiny_calls("flags '-DEND=raise(SIGKILL)'\nstatus -9");
}

Test(crashes, tiny_calls_have_returned_at_exit)
{
    end_after_tiny_calls("");
}

Test(crashes, exit_without_handlers)
{
    die_by("_exit(7)", 7, both_compilers);
}

Test(crashes, stack_overflow)
{
    scenario("crashes/stack_overflow.c", usual_builds, "");
    const json_t *row = report_row(report("out.trc --stacks"), "function", "descend");
    require(row, "no thread stands in descend");
    long long calls = report_total(report("out.trc"), "descend", "calls");
    expect(member_integer(row, "depth") == calls + 1, "the stack has %lld frames, not %lld",
           member_integer(row, "depth"), calls + 1);
}

static struct counter *map_counters(void)
{
    const struct counter zeros[COUNTED_THREADS] = {0};
    file_write("counters", zeros, sizeof zeros);
    int file = open("counters", O_RDWR);
    struct counter *counters =
        mmap(NULL, sizeof zeros, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require(counters != MAP_FAILED, "cannot map the counters");
    close(file);
    return counters;
}

/* The moment is a number of calls, so that it falls as late in the run on any machine. */
static void kill_after(struct counter *counters, long calls, const char *environment)
{
    memset(counters, 0, COUNTED_THREADS * sizeof *counters);
    unlink("out.trc");
    unlink("out.trc.live");
    struct process process = process_start(text("%s ./program", environment));
    time_t deadline = time(NULL) + 30;
    while (counters[0].announced < calls && time(NULL) < deadline)
        usleep(20);
    kill(process.pid, SIGKILL);
    struct outcome outcome = process_finish(process);
    require(counters[0].announced >= calls && !*outcome.err,
            "the program did not make %ld calls: status %d\n%s", calls, outcome.status,
            outcome.err);
}

static void kill_at_random_moments(int rounds, uint64_t random, const char *environment)
{
    build("crashes/counted.c", "");
    struct counter *counters = map_counters();
    for (int round = 0; round < rounds; round++) {
        /* From the first call to the two millionth, and as often early as late. */
        random = random * 6364136223846793005U + 1442695040888963407U;
        long calls = 1 + (long)(random >> 43 >> (random >> 32) % 12);
        kill_after(counters, calls, environment);

        json_t *document = report("out.trc --by-function");
        require(member_boolean(document, "complete"), "round %d: the trace is not complete:\n%s",
                round, report_warnings(document));
        for (int i = 0; i < COUNTED_THREADS; i++) {
            long long traced = report_total(document, text("step_%d", i), "calls");
            require(counters[i].entered <= traced && traced <= counters[i].announced,
                    "round %d: step_%d has %lld calls, not from %ld to %ld", round, i, traced,
                    counters[i].entered, counters[i].announced);
        }
        json_decref(document);
    }
}

Test(crashes, killed_at_random_moments)
{
    kill_at_random_moments(250, 1, "");
}

Test(crashes, killed_at_random_moments_counting_tiny)
{
    kill_at_random_moments(60, 2, "TRACE_TINY=count");
}
