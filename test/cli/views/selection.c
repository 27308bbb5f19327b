/* The options that choose functions, rows and their order. */
#include "test/support/cli_harness.h"

static void set_up(void)
{
    cli_enter_folder();
    cli_save(cli_sample(), "out.trc");
}

TestSuite(view_selection, .init = set_up, .fini = cli_leave_folder);

Test(view_selection, each_sort_key)
{
    cli_expect_column("--sort exclusive", "function", "emit parse token main");
    cli_expect_column("--sort inclusive", "function", "main emit parse token");
    cli_expect_column("--sort=calls", "function", "token parse emit main");
    cli_expect_column("--sort MEAN", "function", "main emit parse token");
    cli_expect_column("--sort waiting", "function", "emit main parse token");
    cli_expect_column("--sort name", "function", "emit main parse token");
    cli_expect_column("--by-path --sort calls", "function", "main parse token emit token");
}

Test(view_selection, top_cuts_and_says_so)
{
    cli_expect_column("--top 2", "function", "emit parse");
    cli_expect_document("--top 1", "{'omitted_rows': 3}");
    cli_expect_part(cli_run("--top 2").out, "\nShowing 2 of 4 functions; --top N or --top all");
    cli_expect_no_part(cli_run("--top 4").out, "Showing");
    cli_expect_document("--top 99999999999999999999999", "{'omitted_rows': 0}");
}

Test(view_selection, top_of_a_tree_keeps_the_way_to_each_row)
{
    cli_expect_column("--by-path --top 3", "function", "main emit parse");
    cli_expect_column("--by-path --top 2 --sort name", "function", "main emit");
    cli_expect_rows("--by-path --top 3 --sort calls",
                    "[{'function': 'main'}, {'function': 'parse', 'parent': 1},"
                    " {'function': 'token', 'parent': 2, 'calls': 6}]");
}

Test(view_selection, depth_and_min_time)
{
    cli_expect_column("--by-path --depth 1", "function", "main");
    cli_expect_column("--by-path --depth 2", "function", "main emit parse");
    cli_expect_column("--by-path --min-time 300ns", "function", "main emit parse token");
    cli_expect_column("--min-time '0.701 US'", "function", "emit main");
    cli_expect_part(cli_run("--by-path --depth 2 --min-time 1us").out,
                    "\nLeft out by --depth and --min-time: 3 paths.\n");
    cli_expect_column("--min-time 1s", "function", "");
}

Test(view_selection, running_leaves_waiting_out)
{
    cli_expect_column("--by-path --running", "function", "main parse token emit token");
    cli_expect_part(cli_run("--running").out, "in 1.45 us net running time");
    cli_expect_part(cli_run("--running").out, "   600 ns  41.4%");
    cli_expect_rows("--running --top 1", "[{'exclusive_net_ns': 1000, 'waiting_ns': 400}]");
}

static void save_work_and_wait(uint64_t work_ns, uint64_t waiting_ns)
{
    struct trace_builder *b = builder_create();
    builder_enter(b, builder_function(b, "main"));
    builder_spend(b, work_ns);
    builder_wait(b, waiting_ns);
    builder_exit(b);
    cli_save(b, "out.trc");
}

Test(view_selection, a_table_that_is_mostly_waiting_points_to_running)
{
    save_work_and_wait(199000000, 200000000);
    cli_expect_part(cli_run("").out, "main\n\nMost of this time is waiting; --running leaves");
    cli_expect_part(cli_run("--by-path").out, "--running");
    cli_expect_no_part(cli_run("--running").out, "--running");
    cli_expect_no_part(cli_run("--sort waiting").out, "--running");
    save_work_and_wait(201000000, 200000000);
    cli_expect_no_part(cli_run("").out, "--running");
    save_work_and_wait(1000, 99000000);
    cli_expect_no_part(cli_run("").out, "--running");
}

Test(view_selection, raw_changes_the_order)
{
    struct trace_builder *b = builder_create();
    b->costs.inner = 20 * COST_UNITS_PER_TICK;
    uint32_t often = builder_function(b, "often");
    for (int i = 0; i < 10; i++)
        builder_call(b, often, 25);
    builder_call(b, builder_function(b, "once"), 200);
    cli_save(b, "out.trc");
    cli_expect_column("", "function", "once often");
    cli_expect_column("--raw", "function", "often once");
}

Test(view_selection, excluded_time_stays_with_the_caller)
{
    cli_expect_rows("--by-path --exclude 'p*;emit'",
                    "[{'function': 'main', 'inclusive_ns': 1850, 'exclusive_ns': 1500},"
                    " {'function': 'token', 'parent': 1, 'calls': 7}]");
    cli_expect_column("--include main --include 'e*;token' --exclude token", "function",
                      "emit main");
    cli_expect_column("--include module:app", "function", "emit parse token main");
    cli_expect_column("--exclude module:app", "function", "");
}

Test(view_selection, patterns_from_a_file_saved_on_windows)
{
    builder_write_file("list",
                       span_of_text("\xef\xbb\xbf# tiny\r\n\r\n token \r\nparse # too\r\n"));
    cli_expect_column("--exclude @list", "function", "emit main");
    cli_expect_document("--exclude @list", "{'warnings': []}");
}

Test(view_selection, a_pattern_that_matches_nothing_is_reported)
{
    struct cli_result result = cli_run("--include 'main;prase' --exclude 'main;module:libz*'");
    cr_expect(result.status == 0);
    cli_expect_text(result.err,
                    "trace-analyze: warning: --include 'prase' matches no function in the trace; "
                    "the closest name is 'parse'\n"
                    "trace-analyze: warning: --exclude 'module:libz*' matches no function in the "
                    "trace\n");
}

Test(view_selection, a_name_copied_from_a_table_gets_the_pattern_for_it)
{
    cli_save_calls((const char *[]){"_Z3puti", "_Z3putPKc", "_ZNSt7__cxx114listIiE4sizeEv", NULL});
    cli_expect_text(cli_labels(""), "put(int)\nput(char const*)\nstd::list::size\n");
    cli_expect_part(cli_run("--include 'put(int)'").err, "without parameters, such as 'put'\n");
    cli_expect_part(cli_run("--exclude std::list::size").err,
                    "such as 'std::__cxx11::list::size'\n");
    cli_expect_column("--exclude std::__cxx11::list::size", "function", "put put");
    cli_expect_part(cli_run("--exclude put,get").err, "; separate patterns with ';'\n");
    cli_expect_part(cli_run("--exclude zebra").err, "'zebra' matches no function in the trace\n");
}

Test(view_selection, only_ten_unmatched_patterns_are_named)
{
    cli_must("seq 25 > list");
    const char *warnings = cli_run("--exclude @list").err;
    cli_expect_part(warnings, "'10' matches no function");
    cli_expect_no_part(warnings, "'11'");
    cli_expect_part(warnings, "in all, 25 patterns of --exclude match no function\n");
}

Test(view_selection, an_option_without_effect_is_reported)
{
    cli_expect_part(cli_run("--depth 2").err, "--depth has no effect on --by-function");
    cli_expect_part(cli_run("--by-thread --exclude token").err,
                    "--exclude has no effect on --by-thread");
    cli_expect_part(cli_run("--depth 2 -o small.trc").err,
                    "--depth has no effect on --format summary");
    cli_expect_part(cli_run("--percentiles --format folded").err,
                    "--percentiles has no effect on --format folded");
    cli_expect_no_part(cli_run("--depth 2 --format folded").err, "no effect");
    cli_expect_part(cli_run("--at 1ns --format folded").err, "drop --at, or use --to");
}

Test(view_selection, only_tables_are_cut_to_a_screenful)
{
    const char *symbols[51] = {0};
    for (int i = 0; i < 50; i++)
        symbols[i] = cli_text("f%d", i);
    cli_save_calls(symbols);
    cli_expect_part(cli_run("").out, "f39\n\nShowing 40 of 50 functions");
    cli_expect_part(cli_in_terminal(80, 30, "$ANALYZE"), "Showing 20 of 50 functions");
    cli_expect_part(cli_run("--top all").out, "f49\n");
    cli_expect_part(cli_run("--top 0").out, "f49\n");
    cli_expect_part(cli_run("--format csv").out, "\nf49,");
    cr_expect(json_array_size(json_object_get(cli_json(""), "rows")) == 50);
}
