/* The exports of totals, to the byte. test/consumers/exports/ has their real consumers read them.
 */
#include "core/base/array.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/base/append.h"

CLI_SUITE(export_totals);

static void expect_folded(const char *options, const char *lines, const char *warning)
{
    struct cli_result result = cli_run(cli_text("--format folded %s", options));
    cr_expect(result.status == 0);
    cli_expect_text(result.out, lines);
    if (warning)
        cli_expect_part(result.err, warning);
    else
        cli_expect_text(result.err, "");
}

Test(export_totals, folded_has_each_paths_own_time)
{
    cli_save(cli_sample(), "out.trc");
    expect_folded("",
                  "main 100\nmain;emit 1000\nmain;emit;token 50\nmain;parse 400\n"
                  "main;parse;token 300\n",
                  NULL);
    expect_folded("--running --exclude token", "main 100\nmain;parse 700\nmain;emit 650\n", NULL);
}

Test(export_totals, what_a_selection_of_rows_cuts_stays_with_its_caller)
{
    cli_save(cli_sample(), "out.trc");
    expect_folded("--depth 2", "main 100\nmain;emit 1050\nmain;parse 700\n",
                  "leaves out 2 paths with 7 calls; the time stays with the callers\n");
    expect_folded("--top 2", "main 800\nmain;emit 1050\n", "3 paths with 9 calls");
    expect_folded("--min-time 100ns",
                  "main 100\nmain;emit 1050\nmain;parse 400\nmain;parse;token 300\n",
                  "1 path with 1 call;");
    expect_folded("--min-time 1s", "", "but for 1.85 us that has no caller");
}

Test(export_totals, raw_time_includes_the_hooks_and_untimed_calls_have_none)
{
    struct trace_builder *b = builder_create();
    builder_enter(b, builder_function(b, "main"));
    builder_enter_untimed(b, builder_function(b, "tiny"));
    builder_exit_untimed(b);
    builder_spend(b, 100);
    builder_stall(b, 30);
    builder_exit(b);
    cli_save(b, "out.trc");
    cli_expect_text(cli_run("--format folded").out, "main 100\n");
    cli_expect_text(cli_run("--format folded --raw").out, "main 130\n");
    cli_expect_part(cli_run("--format callgrind").out, "tiny\ncalls=1 0\n0 0 0 1\n");
}

Test(export_totals, names_stay_text)
{
    cli_save_calls((const char *[]){"a;b", "step 2", "x_[k]", "# y", " z", "(1) x", "\n\033\xff\"",
                                    "sha256", NULL});
    cli_expect_text(cli_run("--format folded | sed 's/ [0-9]*$//'").out,
                    "a\\x3bb\n'step 2'\n'x_[k]'\n'# y'\n' z'\n(1) x\n\\x0a\\x1b\\xff\"\nsha256\n");
    const char *callgrind = cli_run("--format callgrind").out;
    cli_expect_part(callgrind, "\ncfn=(6) \\x20z\n");
    cli_expect_part(callgrind, "\ncfn=(7) (1) x\n");
    cli_expect_part(callgrind, "\ncfn=(8) \\x0a\\x1b\\xff\"\n");
    cli_expect_part(cli_run("--format speedscope").out, "{\"name\":\"\\u000a\\u001b\\\\xff\\\"\"}");
    cli_expect_part(cli_run("--format pprof | gzip -d | tr -d '\\0'").out, "\\x0a\\x1b\\xff\"");
}

Test(export_totals, functions_with_equal_names_stay_apart)
{
    struct trace_builder *b = builder_create();
    struct function_record record = {.module = 1, .symbol = span_of_text("init")};
    record.offset = 16;
    record.unit = span_of_text("a.c");
    builder_call(b, builder_function_record(b, record), 20);
    record.offset = 32;
    record.unit = span_of_text("b.c");
    builder_call(b, builder_function_record(b, record), 10);
    cli_save(b, "out.trc");
    cli_expect_text(cli_run("--format folded").out, "init [a.c] 20\ninit [b.c] 10\n");
}

Test(export_totals, folded_paths_of_a_summary_are_one_function)
{
    struct trace_builder *b = builder_create();
    struct function_record more = {.symbol = span_of_text(OVERFLOW_NAME),
                                   .flags = FUNCTION_ZONE | FUNCTION_OVERFLOW};
    builder_enter(b, builder_function(b, "main"));
    builder_call(b, builder_function_record(b, more), 10);
    builder_exit(b);
    cli_save(b, "out.trc");
    expect_folded("", "main;(more paths) 10\n", "--by-function tells them apart");
}

Test(export_totals, a_sampled_profile_has_times_but_no_calls_and_no_timeline)
{
    struct trace_builder *b = builder_create();
    struct path_totals_record path = {.function = builder_function(b, "main"),
                                      .exclusive = {.raw_ns = 90, .net_ns = 90}};
    builder_record(b, CHUNK_PROCESS_TOTALS,
                   &(struct process_totals_record){.flags = TOTALS_SAMPLED});
    builder_record(b, CHUNK_PATH_TOTALS, &path);
    cli_save(b, "out.trc");
    expect_folded("", "main 90\n", "estimate");
    cli_expect_part(cli_run("--format callgrind").out,
                    "events: Wall_ns Running_ns\nsummary: 90 90\n");
    const char *hex = cli_run("--format pprof | gzip -d | od -An -v -tx1 | tr -d '\\n'").out;
    cli_expect_part(hex, " 12 07 0a 01 01 12 02 5a 5a");
    cli_expect_error("-o x.pftrace", "a summary of samples has no timeline");
}

Test(export_totals, speedscope_opens_each_path_once)
{
    cli_save(cli_sample(), "out.trc");
    json_t *file = json_loads(cli_run("--format speedscope").out, 0, NULL), *frames, *events;
    int end_ns;
    cr_assert(json_unpack(file, "{s{so}s[{siso}]}", "shared", "frames", &frames, "profiles",
                          "endValue", &end_ns, "events", &events) == 0);
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(events); i++) {
        const char *type, *name;
        int frame, at;
        cr_assert(json_unpack(json_array_get(events, i), "{sssisi}", "type", &type, "frame", &frame,
                              "at", &at) == 0);
        cr_assert(json_unpack(json_array_get(frames, (size_t)frame), "{ss}", "name", &name) == 0);
        append_format(&text, "%s %s %d, ", type, name, at);
    }
    cli_expect_text(terminated(&text),
                    "O main 0, O emit 0, O token 0, C token 50, C emit 1050, O parse 1050, "
                    "O token 1050, C token 1350, C parse 1750, C main 1850, ");
    cr_expect(end_ns == 1850);
    buffer_deinit(&text);
    json_decref(file);
}

Test(export_totals, callgrind_charges_a_recursive_call_once)
{
    struct trace_builder *b = builder_create();
    uint32_t ping = builder_function(b, "ping"), pong = builder_function(b, "pong");
    builder_enter(b, ping);
    builder_spend(b, 1);
    builder_enter(b, pong);
    builder_wait(b, 20);
    builder_call(b, ping, 300);
    builder_exit(b);
    builder_exit(b);
    cli_save(b, "out.trc");
    cli_expect_text(strstr(cli_run("--format callgrind").out, "events:"),
                    "events: Wall_ns Running_ns Calls\nsummary: 321 301 3\n\n"
                    "ob=(1) ???\nfl=(1) ???\nfn=(1) (all)\n0 0 0 0\n"
                    "cob=(2) /bin/app\ncfn=(2) ping\ncalls=1 0\n0 321 301 3\n\n"
                    "ob=(2)\nfl=(1)\nfn=(2)\n0 301 301 2\ncfn=(3) pong\ncalls=1 0\n0 320 300 2\n\n"
                    "ob=(2)\nfl=(1)\nfn=(3)\n0 20 0 1\ncfn=(2)\ncalls=1 0\n0 0 0 0\n\n"
                    "totals: 321 301 3\n");
}

Test(export_totals, pprof_lists_the_leaf_first_with_calls_wall_and_running)
{
    cli_save(cli_sample(), "out.trc");
    const char *hex = cli_run("--format pprof | gzip -d | od -An -v -tx1 | tr -d '\\n'").out;
    cli_expect_part(hex, " 12 0b 0a 02 02 01 12 05 01 e8 07 d8 04");
    cli_expect_part(hex, " 12 0c 0a 03 03 04 01 12 05 06 ac 02 ac 02");
}

Test(export_totals, a_full_disk_is_an_error)
{
    cli_save(cli_sample(), "out.trc");
    static const char *const NAMES[] = {"folded", "speedscope", "pprof", "callgrind"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        struct cli_result result = cli_run(cli_text("--format %s -o /dev/full", NAMES[i]));
        cr_expect(result.status == 2);
        cli_expect_part(result.err, "No space left on device");
    }
}

Test(export_totals, a_path_100000_deep)
{
    struct trace_builder *b = builder_create();
    uint32_t down = builder_function(b, "d");
    for (int i = 0; i < 100000; i++)
        builder_enter(b, down);
    builder_spend(b, 7);
    builder_mark(b);
    cli_save(b, "out.trc");
    struct cli_result result = cli_run("--format folded");
    cr_expect(strlen(result.out) == 2 * 10000 + strlen("7\n"));
    cli_expect_part(result.err, "it stops at 10,000 levels unless --depth says otherwise");
    cr_expect(strlen(cli_run("--format folded --depth 100000").out) == 2 * 100000 + strlen("7\n"));
    cli_expect_text(cli_run("--format speedscope | grep -c '\"at\"'").out, "200000\n");
    cli_expect_part(cli_run("--format callgrind").out, "\ncalls=99999 0\n");
}
