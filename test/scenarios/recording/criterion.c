/* <trace/criterion.h>, by running Criterion programs and reading what they print and leave. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

SCENARIO_SUITE(criterion);

enum { SCREEN_LINES = 24 };

#define ASSERTIONS "captures/assertions.c"
#define PROFILES "captures/profiles.c"

/* Or it would take itself for a worker of this suite. */
#define RUN "env -u BXFI_MAP ./program --color=never"

static void expect_lines(const char *filter, const char *lines)
{
    struct outcome outcome = run(RUN " --filter '%s' 2>&1 | tr -s ' '", filter);
    const char *rest = outcome.out;
    for (char **line = text_split(lines, "\n"); *line && rest; line++) {
        rest = strstr(rest, *line);
        expect(rest, "`%s` is missing, or out of order, in:\n%s", *line, outcome.out);
    }
    expect(!text_has(outcome.out, "unseen") && !text_has(outcome.out, "expected 777"),
           "too much in:\n%s", outcome.out);
}

static void expect_one_screen(const char *filter)
{
    const char *said = run(RUN " --filter '%s'", filter).err;
    expect(text_count_lines(said) <= SCREEN_LINES, "%s does not fit on a screen:\n%s", filter,
           said);
}

static void expect_files(const char *files)
{
    const char *found = run_ok("find . -mindepth 1 ! -name 'program*' ! -name commands -printf "
                               "'%%P\\n' | LC_ALL=C sort | xargs")
                            .out;
    expect(strcmp(found, text("%s\n", files)) == 0, "the files are %sand not %s", found, files);
}

Test(criterion, assertions_pass_and_fail)
{
    build(ASSERTIONS, "");
    expect_lines("passing/*", "Tested: 3 | Passing: 3");
    expect_lines("failing/counts",
                 "assertions.c:\nmessage 1 of mine\ncalls of \"compare\": expected 4, actual 3\n"
                 "calls inclusive exclusive function\n scan\n] 3 \n compare\n"
                 "expected at most 2, actual 3\n\"scan\": expected 0, actual 1\n"
                 "did you mean \"compare\"?\nexpected -1, but\n"
                 "\"nanosleep\" is not instrumented\nFailing: 1");
    expect_lines("failing/times",
                 "inclusive time of \"nap_below\": expected under 500 us, actual \n"
                 "the median of 11 runs\n nap_below\n"
                 "exclusive time of \"nap\": expected under 250 us, actual \n"
                 "under 1 s, but it was never called\nFailing: 1");
    expect_lines("failing/growth",
                 "no faster than O(n log n)\n16 120\n64 2016 900 too many\nat size 64\n all_pairs\n"
                 "no faster than O(n)\n1024 10240 6400 too many\n"
                 "200 39900 5000000\n800 339600 199500 too many\n"
                 "never called\nthe sizes must rise\nFailing: 1");
    expect_lines(
        "failing/large_tree",
        "expected 1, actual 5001\n recurse <- recurse\n4995 more calls on 4995 more paths\n"
        "cut here\nFailing: 1");
    expect_lines("failing/buried_function",
                 "expected 1, actual 9\n] 7 \n compare <- scan <- buried <- buried\n <- ...\n"
                 "] 2 \n compare <- scan\n recurse\ncut here\nFailing: 1");
    expect_one_screen("failing/large_tree");
    expect_one_screen("failing/buried_function");
    expect_files("");
}

Test(criterion, assertions_build_as_strict_c_and_as_cxx)
{
    static const char source[] =
        "#include <trace/criterion.h>\n#include <criterion/new/assert.h>\n"
        "static void work(size_t size) { if (size) work(size - 1); }\n"
        "TestSuite(suite, .init = trace_profile_test);\n"
        "Test(suite, test) {\n"
        "    cr_assert_growth(work, \"work\", TRACE_O_N, (10, 100));\n"
        "    cr_assert_inclusive_lt(work(1), \"work\", TRACE_MS(1e3), \"%d\", 1);\n"
        "}\n";
    file_write("test.c", source, strlen(source));
    static const char *const builds[][2] = {
        {"clang -std=c11 -pedantic -finstrument-functions", "Passing: 1"},
        {"g++ -std=c++17 -finstrument-functions", "Passing: 1"},
        {"gcc -std=c11 -pedantic -DTRACE_DISABLE", "[SKIP]"},
    };
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        run_ok("%s -Wall -Wextra -Werror -I" STAGE "/include test.c -lcriterion " LINK_TRACE
               " -o program",
               builds[i][0]);
        const char *said = run_ok(RUN " --verbose").err;
        expect(text_has(said, builds[i][1]), "built with %s, it said:\n%s", builds[i][0], said);
    }
}

Test(criterion, each_test_gets_a_profile)
{
    build(PROFILES, "");
    run_ok(RUN " --jobs 4");
    expect_files(
        "traces traces/profiled.crash.trc traces/profiled.crash.trc.live traces/profiled.plain.trc "
        "traces/profiled.sizes.0.trc traces/profiled.sizes.0.trc.live traces/profiled.sizes.1.trc "
        "traces/profiled.sizes.1.trc.live "
        "traces/profiled.sizes.2.trc traces/profiled.sizes.2.trc.live traces/profiled.sizes.3.trc "
        "traces/profiled.sizes.3.trc.live");
    verify("traces/profiled.plain.trc", "calls step 5\nended exit");
    verify("traces/profiled.crash.trc", "calls step 7\nended abrupt");
    for (int i = 0; i < 4; i++)
        verify(text("traces/profiled.sizes.%d.trc", i),
               text("calls step %d\nended abrupt", 10 * (i + 1)));

    run_ok("FEWER=1 " RUN);
    expect(file_count("traces/*.trc") == 4 && file_count("traces/*.live") == 3,
           "a second run did not replace the profiles");
    run_ok("rm -r traces && " RUN " --list && TRACE_MODE=off " RUN " && " RUN
           " --filter 'other/*'");
    expect_files("");
    run_ok("for mode in summary ring; do TRACE_MODE=$mode " RUN
           " --filter '*/plain' || exit; done");
    expect_files("traces traces/profiled.plain.trc");
    run_ok("rm -r traces && TRACE_TEST_DIR=a/%%p " RUN " --filter '*/plain'");
    expect_files("a a/%p a/%p/profiled.plain.trc");
    run_ok("rm -r a && TRACE_OUT=mine.trc " RUN " --filter 'profiled/plain'");
    expect_files("mine.trc traces traces/profiled.plain.trc");
}

Test(criterion, files_of_others_stay)
{
    build(PROFILES, "");
    static const char files[] = "traces/profiled.plain.trc traces/profiled.sizes.1.trc "
                                "traces/profiled.sizes.2.trc traces/.criterion-$(cat pid)*/mine";
    /* The shell's pid becomes the runner's. */
    struct outcome outcome =
        run("sh -c 'echo $$ > pid; mkdir -p traces/.criterion-$$ traces/.criterion-$$-0; "
            "for file in traces/profiled.plain.trc traces/profiled.sizes.1.trc "
            "traces/profiled.sizes.2.trc traces/.criterion-$$/mine traces/.criterion-$$-0/mine; "
            "do echo mine > $file; done; FEWER=1 exec " RUN "'");
    expect(text_has(outcome.err, "cannot move the profile of profiled.plain") &&
               text_has(outcome.err, "cannot replace"),
           "it said:\n%s", outcome.err);
    const char *kept = run("cat %s | xargs", files).out;
    expect(strcmp(kept, "mine mine mine mine mine\n") == 0, "what is left is %s", kept);

    run_ok("rm -r traces && echo mine > out.trc && FEWER=1 SNAPSHOTS=1 " RUN
           " && grep mine out.trc");
    expect(file_count("traces/*.snapshot-*.trc") == 3 &&
               file_count("traces/profiled.sizes.*.trc") == 2,
           "snapshots were removed, or taken for profiles");
}

Test(criterion, the_gate_adds_up_profiles)
{
    build(PROFILES, "");
    run_ok("FEWER=1 TRACE_TEST_DIR=base " RUN " && TRACE_TEST_DIR=new " RUN);
    run_ok(STAGE "/bin/trace-analyze base -o base.json && " STAGE
                 "/bin/trace-analyze base --format summary -o base.trc");
    static const char *const baselines[] = {"base", "base.json", "base.trc"};
    for (size_t i = 0; i < COUNT_OF(baselines); i++) {
        const char *said =
            run(STAGE "/bin/trace-analyze new --diff %s --fail-if 'calls>+0%%'", baselines[i]).err;
        expect(text_has(said, "step: calls 42 -> 112"), "against %s:\n%s", baselines[i], said);
    }
}

Test(criterion, the_projects_tables_keep_their_costs)
{
    run_ok("cd " TEST_SOURCE_DIR " && gcc -O1 -finstrument-functions -I. -I" STAGE
           "/include " PROGRAMS "/captures/own_parts.c "
           "core/base/buffer.c core/replay/path_tree.c tools/analysis/base/heap.c "
           "tools/analysis/base/keyed_table.c -lcriterion " LINK_TRACE " -o \"$OLDPWD/program\"");
    expect_lines("*", "Tested: 4 | Passing: 4");
}
