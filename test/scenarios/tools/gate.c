/* The gate on real programs: both example projects, as their own comments say to run them, and
 * builds that differ in ways that must not count. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(gate);

/* Neither the make nor the Criterion of a project may take itself for part of ours. */
#define ALONE "unset MAKEFLAGS BXFI_MAP; "
#define INSTALLED "export PATH=" STAGE "/bin:$PATH PKG_CONFIG_PATH=" STAGE "/lib/pkgconfig; " ALONE
#define DIFF STAGE "/bin/trace-analyze new --diff base --fail-if 'calls>+0%%'"

static void expect_failure(struct outcome outcome, const char *part)
{
    const char *output = text("%s%s", outcome.out, outcome.err);
    expect(outcome.status > 0 && text_has(output, part), "status %d, and no '%s' in:\n%s",
           outcome.status, part, output);
}

Test(gate, make_example)
{
    run_ok("cp " TEST_SOURCE_DIR "/examples/gate-make/{Makefile,*.[ch]} .");
    run_ok(INSTALLED "make baseline && make clean && make check");
    struct outcome outcome = run(INSTALLED "make -k check QUADRATIC=1");
    expect_failure(outcome, "[FAIL] duplicates::take_n_log_n_comparisons");
    expect_failure(outcome, "Passing: 1 | Failing: 1 | Crashing: 0");
    expect_failure(outcome, "rule 'calls>+0%' is breached by compare_values: calls");
    expect_failure(outcome, "gate] Error 1");
}

Test(gate, cmake_example)
{
    run_ok("cp " TEST_SOURCE_DIR "/examples/gate-cmake/{CMakeLists.txt,*.cc,*.h} .");
    run_ok(ALONE "cmake -B build -DCMAKE_PREFIX_PATH=" STAGE
                 " && cmake --build build --target all baseline && ctest --test-dir build");
    run_ok(ALONE "cmake -B build -DQUADRATIC=ON && cmake --build build");
    struct outcome outcome = run(ALONE "ctest --test-dir build --output-on-failure");
    expect_failure(outcome, "[FAIL] ledger::takes_n_log_n_comparisons");
    expect_failure(outcome, "Passing: 1 | Failing: 1 | Crashing: 0");
    expect_failure(outcome, "rule 'calls>+0%' is breached by bank::Ledger::is_before: calls");
    expect_failure(outcome, "2 tests failed out of 3");
}

static void record(const char *compiler, const char *program, const char *folder, int runs)
{
    run_ok("rm -rf %s && mkdir %s && %s -finstrument-functions " TEST_SOURCE_DIR
           "/test/scenarios/programs/gate/{family,twin}.c " LINK_TRACE " -o %s",
           folder, folder, compiler, program);
    for (int i = 0; i < runs; i++)
        run_ok("TRACE_OUT=%s/%d.trc ./%s", folder, i, program);
}

Test(gate, rebuilt_renamed_and_forking_program)
{
    record("gcc -O0 -g -DEND_CHILD=exit", "old", "base", 2);
    run_ok(STAGE "/bin/trace-analyze base -o base.csv && rm old");
    record("clang -O2 -g", "renamed", "new", 3);
    run_ok(DIFF);
    run_ok(DIFF " --by-path");
    run_ok(STAGE "/bin/trace-analyze new --diff base.csv --fail-if 'calls>+0%%'");

    record("gcc -O2 -DMOVED_CALL", "renamed", "new", 3);
    struct outcome outcome = run(DIFF);
    expect_failure(outcome, "step [twin.c]: calls 3 -> 4 (+1, +33.3%)");
    expect(text_has(outcome.out, "2 old and 3 new"), "wrong runs in:\n%s", outcome.out);
}

Test(gate, killed_program_does_not_pass)
{
    record("gcc -O2", "program", "base", 1);
    run_ok("mkdir new; TRACE_OUT=new/0.trc ./program die; true");
    expect_failure(run(DIFF), "an incomplete run does not pass");
}

Test(gate, paths_without_room_do_not_pass)
{
    record("gcc -O2", "program", "base", 1);
    run_ok("mkdir new; TRACE_MODE=summary TRACE_MAX_PATHS=1 TRACE_OUT=new/0.trc ./program");
    run_ok(DIFF);
    expect_failure(run(STAGE "/bin/trace-analyze new --by-path --fail-if 'calls>1000'"),
                   "no room for some paths");
}
