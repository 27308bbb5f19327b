/* Sampling a real JVM that has nothing of ours. The program is programs/java/Sampled.java. Given
 * TEST_WINDOWS_JDK, the JVM and trace-ctl are those for Windows, and run under Wine. */
#include "test/scenarios/harness/ctl_support.h"

#include <stdlib.h>
#include <string.h>

SCENARIO_SUITE(sample_java);

/* Compiles methods to the end while they wait, so the JIT's code runs however slow the machine. */
#define EAGER_JIT "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=200 -XX:CompileCommand=quiet"
/* The first safepoint after the loop is then a call in `publish`. */
#define INLINING                                                                                   \
    EAGER_JIT " '-XX:CompileCommand=inline,t.Sampled::scramble*'"                                  \
              " -XX:CompileCommand=inline,t.Sampled::publish"                                      \
              " -XX:CompileCommand=dontinline,java.lang.Thread::getState"
#define TO_MAIN ";t.Sampled.main;t.Sampled.work;"

static const char *on_system(const char *for_linux, const char *for_windows)
{
    return getenv("TEST_WINDOWS_JDK") ? for_windows : for_linux;
}

static const char *jdk(void)
{
    const char *folder = getenv(on_system("TEST_JDK", "TEST_WINDOWS_JDK"));
    if (!folder)
        skip("no JDK or no libffi was found");
    return folder;
}

static const char *ctl(void)
{
    return on_system(CTL, WINE " " WINDOWS_STAGE "/bin/trace-ctl.exe");
}

/* Wine lacks a call, of which the JVM would warn on stdout. */
static const char *java(const char *options, const char *job)
{
    return text("%s/bin/%s -XX:-UsePerfData -cp " TEST_BUILD_DIR "/test/java %s t.Sampled %s",
                jdk(), on_system("java", "java.exe -XX:-PrintWarnings"), options, job);
}

/* Returns once the file `pid` is there. */
static struct process start_java(const char *options, const char *job)
{
    return server_start(text("%s %s", on_system("", WINE), java(options, job)));
}

static void sample_command_by(const char *sampler, const char *options, const char *job)
{
    struct outcome outcome = run_ok("%s sample -o out.trc -- %s", sampler, java(options, job));
    expect(!*outcome.out, "the JVM has printed: %s", outcome.out);
}

static void sample_command(const char *options, const char *job)
{
    sample_command_by(ctl(), options, job);
}

/* Samples until the main thread has been seen to run in its loop. */
static void sample_running(const char *options, const char *job)
{
    struct process jvm = start_java(options, job);
    await_success("%s sample $(cat pid) --for %s -o out.trc || exit; " ANALYZE
                  " out.trc --running --format folded | grep -q 't.Sampled.main.* [0-9]\\{8,\\}$'",
                  ctl(), on_system("200ms", "2s"));
    server_finish(jvm);
}

/* Has a line "a;b;c NANOSECONDS" for each stack. */
static char **folded(const char *options)
{
    return text_split(
        run_ok(ANALYZE " out.trc %s --format folded | sed 's/ [[][^;]*]//g'", options).out, "\n");
}

/* Whether a text has the parts of a pattern, which '*' divides, in their order. */
static bool has_parts(const char *line, const char *pattern)
{
    for (char **part = text_split(pattern, "*"); line && *part; part++)
        line = strstr(line, *part);
    return line;
}

static double time_in(char **lines, const char *pattern)
{
    double ns = 0;
    for (char **line = lines; *line; line++)
        ns += has_parts(*line, pattern) ? strtod(strrchr(*line, ' '), NULL) : 0;
    return ns;
}

static double share_of(const char *part, const char *whole)
{
    /* Wine's threads wait for its server in every call on a file. */
    char **lines = folded(strstr(whole, "FindFirstFile") ? "" : "--running");
    return time_in(lines, part) / time_in(lines, whole);
}

static void expect_share(const char *part, const char *whole, double least, double most)
{
    double share = share_of(part, whole);
    expect(share >= least && share <= most, "%s has %g of the time of %s", part, share, whole);
}

static bool is_call_of_the_source(const char *caller, const char *callee)
{
    static const char *const CALLS[] = {
        ".main .work",
        ".work .churn",
        ".churn .invite",
        ".churn $Square.area",
        ".churn $Circle.area",
        ".churn $Line.area",
        "$Square.area .fibonacci",
        ".fibonacci .fibonacci",
        "$Line.area .refuse",
        ".invite $Guest.visit",
        ".invite $Guest.<clinit>",
        ".<clinit> $Square.<init>",
        ".<clinit> $Circle.<init>",
        ".<clinit> $Line.<init>",
        ".invite .<clinit>",
        " .main",
        " .<clinit>",
    };
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        if (strcmp(CALLS[i], text("%s %s", caller, callee)) == 0)
            return true;
    return false;
}

/* Leaves out the frames of the JDK and the JVM. */
static void expect_true_calls(char **lines)
{
    static const char OWN[] = "t.Sampled";
    for (char **line = lines; *line; line++) {
        const char *caller = strstr(*line, "(missing frames)") ? NULL : "";
        for (char **frame = text_split(*line, "; "); *frame; frame++) {
            if (strncmp(*frame, OWN, strlen(OWN)) != 0)
                continue;
            const char *callee = *frame + strlen(OWN);
            expect(!caller || is_call_of_the_source(caller, callee), "a false stack: %s", *line);
            caller = callee;
        }
    }
}

/* A sampler that gets little time takes few samples, or none in the job. So a job is run for longer
 * and longer before its share counts as too small. */
static void sample_for_share(const char *sampler, const char *options, const char *job, int rounds,
                             const char *part, const char *whole, double least)
{
    enum { MOST_DOUBLINGS = 3 };
    for (int doublings = 0; doublings <= MOST_DOUBLINGS; doublings++) {
        sample_command_by(sampler, options, text("%s %d", job, rounds << doublings));
        if (strcmp(job, "churn") == 0)
            expect_true_calls(folded(""));
        if (share_of(part, whole) >= least)
            return;
    }
    expect_share(part, whole, least, 1);
}

Test(sample_java, one_stack_leads_from_main_to_the_c_library)
{
    const char *innermost = on_system(";realpath", ";FindFirstFileW");
    sample_for_share(ctl(), "-Dsun.io.useCanonCaches=false", "resolve",
                     getenv("TEST_WINDOWS_JDK") ? 1000 : 20000,
                     text("%s;*" TO_MAIN "t.Sampled.resolve;java.io.File.getCanonicalPath;"
                          "*FileSystem.canonicalize;*FileSystem.canonicalize0;"
                          "*FileSystem.canonicalize0*%s",
                          on_system("JavaMain", "BaseThreadInitThunk"), innermost),
                     text("t.Sampled.resolve*canonicalize0*%s", innermost), 0.9);

    const json_t *row =
        report_row(report("out.trc --by-line --sort inclusive"), "function", "t.Sampled.resolve");
    const char *line = run_ok("grep -n getCanonicalPath " PROGRAMS "/java/Sampled.java").out;
    expect(row && strcmp(member_string(row, "file"), "t/Sampled.java") == 0 &&
               member_integer(row, "line") == strtol(line, NULL, 10),
           "%s", json_text(row));
}

Test(sample_java, a_command_shows_an_inlined_method_that_has_no_safepoint)
{
    sample_for_share(ctl(), INLINING " -XX:+UseSerialGC", "inlined", 1500,
                     "t.Sampled.inlined;t.Sampled.scrambleAll;t.Sampled.scramble ",
                     "t.Sampled.inlined", 0.6);
}

Test(sample_java, a_running_jvm_shows_an_inlined_method_by_its_loop)
{
    sample_running(INLINING " -XX:+UseG1GC", "inlined 0");
    expect_share(TO_MAIN "t.Sampled.inlined;t.Sampled.scrambleAll ", "t.Sampled.main", 0.8, 1);
}

/* With this collector the loop has no safepoint, so nothing tells whose it is. */
Test(sample_java, the_next_safepoint_does_not_get_the_time)
{
    sample_running(INLINING " -XX:+UseSerialGC", "inlined 0");
    expect_share("t.Sampled.publish", "t.Sampled.main", 0, 0.1);
    expect_share("t.Sampled.scramble", "t.Sampled.main", 0, 0.1);
}

/* The job has exceptions, adapters and stubs, gives up compiled code, and unloads classes. */
static void expect_true_stacks(const char *sampler, const char *options, int rounds)
{
    sample_for_share(sampler, options, "churn", rounds,
                     on_system("JavaMain;*t.Sampled", "BaseThreadInitThunk;*t.Sampled"),
                     "t.Sampled", 0.97);
}

Test(sample_java, stacks_are_true_while_code_comes_and_goes)
{
    expect_true_stacks(ctl(), "", 1000);
}

/* The quick compiler also compiles the branches that never run, with slow paths for them. */
Test(sample_java, stacks_are_true_under_the_quick_compiler)
{
    expect_true_stacks(ctl(), "-XX:TieredStopAtLevel=3", 1000);
}

/* On Linux this also tries the way without perf events. */
Test(sample_java, stacks_are_true_in_the_interpreter)
{
    run_ok("gcc " PROGRAMS "/sampling/forbid.c -o forbid");
    expect_true_stacks(on_system("./forbid perf " CTL, ctl()), "-Xint", 200);
}

/* After a yield, the outer frames of a deep virtual thread stay in the heap. */
Test(sample_java, a_virtual_thread_is_whole_or_marked)
{
    if (run("grep -E '^JAVA_VERSION=.(2[1-9]|[3-9][0-9])' %s/release", jdk()).status != 0)
        skip("virtual threads need JDK 21, as in `make test-jdks`");
    sample_command(EAGER_JIT, "virtual 3000");
    char **lines = folded("");
    double whole = time_in(lines, "ForkJoinWorkerThread.run;*VirtualThread.run*;t.Sampled.lambda*"
                                  "t.Sampled.dive;t.Sampled.inlined");
    double marked = time_in(lines, "(missing frames);*t.Sampled.inlined");
    expect(whole > 0 && whole + marked == time_in(lines, "t.Sampled.inlined"),
           "%g ns are whole, and %g are marked", whole, marked);
}

Test(sample_java, stacks_shows_who_waits_for_what)
{
    struct process jvm = start_java("", "hang 1");
    /* The program has printed its line a moment before it waits. */
    await_success("%s stacks $(cat pid) --format json > stacks && grep -q %s stacks", ctl(),
                  on_system("sys_read", "'FileInputStream.*NtReadFile'"));
    server_finish(jvm);
    const char *waiting = run_ok("grep t.Sampled.main stacks | tr -d '\" '").out;
    expect(has_parts(waiting, ",t.Sampled.main,t.Sampled.work,t.Sampled.hang,"
                              "t.Sampled.exitWithInput,*,java.io.FileInputStream.readBytes"),
           "%s", waiting);
    const char *knocking = run_ok("grep -E 'java.lang.Thread.run.*t.Sampled.knock' stacks").out;
    expect(text_count_lines(knocking) == 2 || text_has(knocking, "\"threads\": 2"), "%s", knocking);
    expect(!text_has(file_read("stacks"), "(missing frames)"), "%s", file_read("stacks"));
}

Test(sample_java, top_lists_java_methods)
{
    struct process jvm = start_java("", "inlined 0");
    await_success("%s top $(cat pid) --interval 200ms --count 1 --by-path --top all > top && "
                  "grep -q t.Sampled.main top",
                  ctl());
    server_finish(jvm);
}
