/* A sampled trace: its lines, kernel time, ranges, and several processes in one file. */
#include "test/support/cli_harness.h"

CLI_SUITE(view_samples);

enum { A = 1, B, C };

static const uint64_t MS = 1000000;

static void stand(struct trace_builder *builder, uint32_t function, uint32_t line)
{
    builder_resume(builder, function, false);
    if (line)
        builder_resume(builder, line, false);
}

static uint32_t line_of(struct trace_builder *builder, const char *file, uint64_t number)
{
    return builder_function_record(builder,
                                   (struct function_record){.offset = number,
                                                            .flags = FUNCTION_ZONE | FUNCTION_LINE,
                                                            .unit = span_of_text(file)});
}

/* Line 10 of a takes 200 ms itself, and calls b for 100 ms. Line 11 calls a, whose line 11 calls c,
 * which has no lines and is blocked for 700 ms. */
static void save_doubtful(const char *path, uint64_t pid, uint64_t bytes_to_next, uint64_t doubt_ns)
{
    struct trace_builder *builder = cli_letters();
    builder->process.doubt_ns = doubt_ns;
    builder->process.pid = builder->process.trace_id = pid;
    builder->process.sample_ns = MS;
    builder->process.tells_kernel_time = true;
    builder->process.bytes_to_next = bytes_to_next;
    uint32_t ten = line_of(builder, "/a.c", 10), eleven = line_of(builder, "/a.c", 11);
    uint32_t twenty = line_of(builder, "/b.h", 20);
    builder_mark(builder);
    stand(builder, A, ten);
    builder_spend(builder, 200 * MS);
    builder_mark(builder);
    stand(builder, B, twenty);
    builder_wait_as(builder, 40 * MS, WAIT_IN_KERNEL);
    builder_spend(builder, 60 * MS);
    cli_play(builder, "...");
    builder_resume(builder, eleven, false);
    stand(builder, A, eleven);
    stand(builder, C, 0);
    builder_wait_as(builder, 700 * MS, WAIT_BLOCKED);
    cli_play(builder, ".....");
    cli_save(builder, path);
}

static void save_samples(const char *path, uint64_t pid, uint64_t bytes_to_next)
{
    save_doubtful(path, pid, bytes_to_next, 0);
}

Test(view_samples, lines_add_up_and_count_recursion_once)
{
    save_samples("out.trc", 1, 0);
    cli_expect_text(cli_labels("--by-path"), "a\n  a\n    c\n  b\n");
    cli_expect_rows(
        "--by-line",
        "[{'function': 'c', 'file': null, 'line': null, 'exclusive_ns': 700000000},"
        " {'function': 'a', 'file': '/a.c', 'line': 10, 'exclusive_ns': 200000000, 'inclusive_ns': "
        "300000000},"
        " {'function': 'b', 'file': '/b.h', 'line': 20, 'exclusive_ns': 100000000, 'kernel_ns': "
        "40000000},"
        " {'function': 'a', 'line': 11, 'exclusive_ns': 0, 'inclusive_ns': 700000000}]");
    cli_expect_text(cli_labels("--by-line --top 2"), "c\na.c:10  a\n");
}

Test(view_samples, lines_follow_the_selection)
{
    save_samples("out.trc", 1, 0);
    cli_expect_rows("--by-line --focus b", "[{'line': 20, 'exclusive_ns': 100000000}]");
    cli_expect_rows("--by-line --exclude b --to 300ms",
                    "[{'line': 10, 'exclusive_ns': 300000000}]");
}

Test(view_samples, ranges_and_kernel_time_survive_a_summary)
{
    save_samples("out.trc", 1, 0);
    cli_must("$ANALYZE out.trc --format summary -o summary");
    for (int i = 0; i < 2; i++) {
        const char *file = i ? "summary" : "out.trc";
        cli_expect_rows(cli_text("%s --focus b", file),
                        "[{'calls': null, 'waiting_ns': 0, 'kernel_ns': 40000000, "
                        "'exclusive_low_ns': 82590852, 'exclusive_high_ns': 120596398}]");
        cli_expect_rows(cli_text("%s --by-thread", file),
                        "[{'kernel_ns': 40000000, 'blocked_ns': 700000000}]");
    }
}

Test(view_samples, doubt_widens_ranges)
{
    save_doubtful("out.trc", 1, 0, 30 * MS);
    cli_must("$ANALYZE out.trc --format summary -o summary");
    for (int i = 0; i < 2; i++)
        cli_expect_rows(cli_text("%s --focus b", i ? "summary" : "out.trc"),
                        "[{'exclusive_low_ns': 52590852, 'exclusive_high_ns': 150596398}]");
}

Test(view_samples, an_exact_trace_has_neither_lines_nor_kernel_time)
{
    cli_save_script("a 100 .");
    cli_expect_rows("", "[{'kernel_ns': null}]");
    cli_expect_part(cli_run("--by-line").err, "only samples tell the time of lines");
}

Test(view_samples, traces_follow_each_other_in_one_file)
{
    save_samples("last", 2, 0);
    /* What follows the process chunk is the same in both. */
    const char *rest =
        cli_shell("echo $(($(stat -c %s last) - 56 - $(od -An -tu4 -j24 -N4 last)))").out;
    save_samples("first", 1, strtoull(rest, NULL, 10));
    cli_must("cat first last >out.trc");
    cli_expect_rows(
        "--by-process --to 100ms",
        "[{'pid': 1, 'inclusive_ns': 100000000}, {'pid': 2, 'inclusive_ns': 100000000}]");
    cli_expect_document("", "{'complete': true}");
    cli_expect_document("first", "{'complete': false}");
    cli_expect_part(cli_run("first").err, "its later processes are missing");
}
