/* The views that group code: by function, path and module, and the marks on their rows. */
#include "test/support/cli_harness.h"

CLI_SUITE(view_code);

Test(view_code, by_function_is_the_default_and_ranks_by_exclusive_time)
{
    cli_save(cli_sample(), "out.trc");
    cli_expect_document("",
                        "{'format': 1, 'view': 'by-function', 'complete': true, 'ended': 'exit',"
                        " 'lost_events': 0, 'omitted_rows': 0, 'warnings': []}");
    cli_expect_rows("", "[{'function': 'emit', 'signature': 'emit', 'module': 'app', 'file': null,"
                        "  'line': null, 'folded': [], 'calls': 1, 'inclusive_ns': 1050,"
                        "  'exclusive_ns': 1000, 'waiting_ns': 400, 'uncertain': false,"
                        "  'untimed': false, 'lower_bound': false, 'open': false},"
                        " {'function': 'parse', 'calls': 2, 'inclusive_ns': 700, 'mean_ns': 350},"
                        " {'function': 'token', 'calls': 7, 'exclusive_net_ns': 350},"
                        " {'function': 'main', 'waiting_ns': 0, 'inclusive_waiting_ns': 400}]");
}

Test(view_code, recursion_adds_inclusive_time_once)
{
    struct trace_builder *b = builder_create();
    uint32_t even = builder_function(b, "even"), odd = builder_function(b, "odd");
    builder_function(b, "never_called");
    for (int i = 0; i < 5; i++) {
        builder_enter(b, i % 2 ? odd : even);
        builder_spend(b, 10);
    }
    for (int i = 0; i < 5; i++)
        builder_exit(b);
    builder_call(b, odd, 7);
    cli_save(b, "out.trc");
    cli_expect_rows("--by-function",
                    "[{'function': 'even', 'calls': 3, 'inclusive_ns': 50, 'exclusive_ns': 30},"
                    " {'function': 'odd', 'calls': 3, 'inclusive_ns': 47, 'exclusive_ns': 27}]");
    cli_expect_rows("--by-module", "[{'calls': 6, 'inclusive_ns': 57, 'exclusive_ns': 57}]");
}

Test(view_code, by_path_lists_parents_first_and_costly_siblings_first)
{
    cli_save(cli_sample(), "out.trc");
    cli_expect_rows("--by-path",
                    "[{'id': 1, 'parent': null, 'depth': 1, 'function': 'main'},"
                    " {'id': 2, 'parent': 1, 'function': 'emit', 'inclusive_ns': 1050},"
                    " {'id': 3, 'parent': 2, 'depth': 3, 'function': 'token', 'calls': 1},"
                    " {'id': 4, 'parent': 1, 'function': 'parse', 'exclusive_ns': 400},"
                    " {'id': 5, 'parent': 4, 'function': 'token', 'calls': 6}]");
}

Test(view_code, by_module_tells_equal_names_apart)
{
    struct trace_builder *b = builder_create();
    uint32_t host = builder_function(b, "host");
    builder_enter(b, host);
    const char *paths[] = {"/a/libx.so", "/b/libx.so", "/b/libx.so"}, *ids[] = {"A", "B", "C"};
    for (size_t i = 0; i < 3; i++) {
        struct function_record record = {.module = builder_module(b, paths[i], ids[i]),
                                         .symbol = span_of_text(ids[i])};
        builder_enter(b, builder_function_record(b, record));
        builder_spend(b, 300 - 100 * i);
        builder_call(b, host, 10);
        builder_exit(b);
    }
    builder_exit(b);
    builder_call(b, builder_function_record(b, (struct function_record){.offset = 0xabc}), 5);
    cli_save(b, "out.trc");
    cli_expect_rows("--by-module",
                    "[{'module': 'libx.so', 'path': '/a/libx.so', 'build_id': '41',"
                    "  'inclusive_ns': 310, 'exclusive_ns': 300},"
                    " {'build_id': '42'}, {'build_id': '43'},"
                    " {'module': 'app', 'calls': 4, 'inclusive_ns': 630, 'exclusive_ns': 30},"
                    " {'module': null, 'path': null, 'build_id': null, 'exclusive_ns': 5}]");
    cli_expect_text(cli_labels("--by-module"),
                    "/a/libx.so\n/b/libx.so [42]\n/b/libx.so [43]\napp\n(unknown)\n");
    cli_expect_column("", "function", "A B C host 0xabc");
}

Test(view_code, marks_are_in_the_table_and_in_the_fields)
{
    struct trace_builder *b = builder_create();
    b->costs = (struct hook_costs){.inner = 10 * COST_UNITS_PER_TICK,
                                   .uncertainty = 4 * COST_UNITS_PER_TICK};
    builder_enter(b, builder_function(b, "serve"));
    builder_call(b, builder_function(b, "faint"), 13);
    builder_enter_untimed(b, builder_function(b, "counted"));
    builder_exit_untimed(b);
    struct function_record skipped = {
        .module = 1, .offset = 1, .flags = FUNCTION_SKIPPED, .symbol = span_of_text("skipped")};
    builder_call(b, builder_function_record(b, skipped), 60);
    builder_spend(b, 957);
    builder_mark(b);
    cli_save(b, "out.trc");

    cli_expect_rows("",
                    "[{'function': 'serve', 'open': true, 'uncertain': false},"
                    " {'function': 'skipped', 'lower_bound': true, 'exclusive_net_ns': 50},"
                    " {'function': 'faint', 'uncertain': true, 'exclusive_ns': 13,"
                    "  'exclusive_net_ns': 3, 'exclusive_uncertainty_ns': 4},"
                    " {'function': 'counted', 'untimed': true, 'untimed_calls': 1, 'mean_ns': 0}]");
    cli_expect_text(cli_run("").out,
                    "app: at least 4 calls in 1.00 us net (1.03 us raw)\n"
                    "\n"
                    "exclusive    share             inclusive  calls      mean  function\n"
                    "   947 ns'   94.7% #########    >1.00 us      1   1.00 us  serve\n"
                    "    50 ns     5.0% #               50 ns      1+    50 ns  skipped\n"
                    "   0-7 ns   0-0.8%                0-7 ns      1    0-7 ns  faint\n"
                    " 0-957 ns        -              0-957 ns      1*        -  counted\n"
                    "\n"
                    "1-9 the untraced time lies in this range   > still open at the end   "
                    "* untimed calls: their time is the caller's   "
                    "+ lower bound: hooks were removed   ' with its untimed callees\n");
    cli_expect_rows("--by-thread", "[{'lower_bound': true, 'open': true, 'untimed_calls': 1}]");
    cli_expect_part(cli_run("--info").out, "calls      at least 4, of which 1 untimed\n");
    const char *raw = cli_run("--raw").out;
    cli_expect_part(raw, "1.03 us raw (1.00 us net)");
    cli_expect_part(raw, "    13 ns    1.3%");
    cli_expect_no_part(raw, "range");
}

static void save_chain(size_t depth)
{
    struct trace_builder *b = builder_create();
    b->ring_slots = 1 << 16; /* each lap of the ring repeats the whole stack */
    uint32_t descend = builder_function(b, "descend");
    for (size_t i = 0; i < depth; i++) {
        builder_enter(b, descend);
        builder_spend(b, 1);
    }
    builder_mark(b);
    cli_save(b, "out.trc");
}

Test(view_code, a_deep_tree_keeps_its_lines_short)
{
    save_chain(200);
    const char *labels = cli_labels("--by-path --top all");
    cli_expect_part(labels, "descend\n descend\n  descend\n");
    cli_expect_part(labels, " descend\n[62] descend\n [63] descend\n");
    cli_expect_no_part(labels, cli_text("%61s", ""));
}

Test(heavy, views_of_a_million_frames, .init = cli_enter_folder, .fini = cli_leave_folder)
{
    save_chain(1000000);
    cli_expect_rows("", "[{'calls': 1000000, 'inclusive_ns': 1000000}]");
    cli_expect_part(cli_run("--by-path").out, "Showing 40 of 1,000,000 paths");
    cli_expect_part(cli_run("--by-path --format json | tail -n 1").out,
                    "{\"id\": 1000000, \"parent\": 999999, \"depth\": 1000000,");
    cli_expect_part(cli_run("--stacks").out, "that frame 999,999 more times");
}
