/* --callers, --callees and --focus, above all under recursion. */
#include "test/support/cli_harness.h"

CLI_SUITE(view_neighbours);

Test(view_neighbours, callers_split_the_calls_and_time_of_a_function)
{
    cli_save(cli_sample(), "out.trc");
    cli_expect_text(cli_run("--callers token").out,
                    "app: 7 calls of token in 350 ns net (350 ns raw), 350 ns of it exclusive\n"
                    "\n"
                    "inclusive  share             exclusive  calls   mean  caller\n"
                    "   300 ns  85.7% #########      300 ns      6  50 ns  parse\n"
                    "    50 ns  14.3% #               50 ns      1  50 ns  emit\n");
    cli_expect_rows("--callers main", "[{'function': null, 'calls': 1, 'inclusive_ns': 1850}]");
    cli_expect_text(cli_labels("--callers main"), "(no instrumented caller)\n");
}

Test(view_neighbours, callees_and_exclusive_time_add_up)
{
    cli_save(cli_sample(), "out.trc");
    cli_expect_rows("--callees main",
                    "[{'function': 'emit', 'calls': 1, 'inclusive_ns': 1050, 'exclusive_ns': 1000,"
                    "  'inclusive_waiting_ns': 400},"
                    " {'function': 'parse', 'calls': 2, 'inclusive_ns': 700}]");
    cli_expect_document("--callees main", "{'total_calls': 1, 'total_inclusive_ns': 1850,"
                                          " 'total_exclusive_ns': 100}");
    cli_expect_rows("--callees token", "[]");
}

Test(view_neighbours, direct_recursion_counts_no_time_twice)
{
    cli_save_script("a b 1 c 10 . b 2 c 20 . b 4 . . . .");
    cli_expect_rows("--callers b",
                    "[{'function': 'a', 'calls': 1, 'inclusive_ns': 37, 'exclusive_ns': 1,"
                    "  'recursive_calls': 0},"
                    " {'function': 'b', 'calls': 2, 'inclusive_ns': 0, 'exclusive_ns': 6,"
                    "  'recursive_calls': 2}]");
    cli_expect_rows("--callees b",
                    "[{'function': 'c', 'calls': 2, 'inclusive_ns': 30},"
                    " {'function': 'b', 'calls': 2, 'inclusive_ns': 0, 'exclusive_ns': 0}]");
    cli_expect_document("--callees b",
                        "{'total_calls': 3, 'total_inclusive_ns': 37, 'total_exclusive_ns': 7}");
    cli_expect_part(cli_run("--callers b").out, "2^");
    cli_expect_part(cli_run("--callers b").out, "^ recursion");
}

Test(view_neighbours, mutual_recursion_counts_no_time_twice)
{
    cli_save_script("a b 1 c 10 d 100 b 2 c 20 . e 1000 . . . . . .");
    cli_expect_rows("--callers b", "[{'function': 'a', 'calls': 1, 'inclusive_ns': 1133},"
                                   " {'function': 'd', 'calls': 1, 'inclusive_ns': 0}]");
    cli_expect_rows("--callees b",
                    "[{'function': 'e', 'calls': 1, 'inclusive_ns': 1000, 'leads_back': false},"
                    " {'function': 'c', 'calls': 2, 'inclusive_ns': 130, 'exclusive_ns': 30,"
                    "  'leads_back': true}]");
    cli_expect_rows("--callees 'b;c'", "[{'function': 'e', 'inclusive_ns': 1000},"
                                       " {'function': 'd', 'inclusive_ns': 100},"
                                       " {'function': 'c', 'calls': 2, 'inclusive_ns': 0}]");
    cli_expect_part(cli_run("--callees 'b;c'").out, "4 calls of 2 functions that match b;c in");
}

static json_int_t sum_of(const json_t *document, const char *field)
{
    const json_t *rows = json_object_get(document, "rows");
    json_int_t sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum += json_integer_value(json_object_get(json_array_get(rows, i), field));
    return sum;
}

Test(view_neighbours, rows_agree_with_by_function_on_a_tangled_trace)
{
    struct trace_builder *b = cli_letters();
    uint32_t state = 1, depth = 0;
    for (int i = 0; i < 5000; i++) {
        state = state * 1664525 + 1013904223;
        bool enters = !depth || (depth < 12 && state >> 31);
        cli_play(b,
                 cli_text("%c %u", enters ? 'a' + (int)(state >> 20 & 3) : '.', state >> 8 & 63));
        depth = enters ? depth + 1 : depth - 1;
    }
    cli_save(b, "out.trc");
    const json_t *rows = json_object_get(cli_json(""), "rows");
    cr_assert(json_array_size(rows) == 4);
    for (size_t i = 0; i < 4; i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = json_string_value(json_object_get(row, "function"));
        json_int_t inclusive = json_integer_value(json_object_get(row, "inclusive_ns"));
        json_int_t exclusive = json_integer_value(json_object_get(row, "exclusive_ns"));
        const json_t *callers = cli_json(cli_text("--callers %s", name));
        cr_expect(sum_of(callers, "calls") == json_integer_value(json_object_get(row, "calls")));
        cr_expect(sum_of(callers, "inclusive_ns") == inclusive);
        cr_expect(sum_of(callers, "exclusive_ns") == exclusive);
        cr_expect(sum_of(cli_json(cli_text("--callees %s", name)), "inclusive_ns") ==
                  inclusive - exclusive);
        cr_expect(sum_of(cli_json(cli_text("--focus %s", name)), "exclusive_ns") == inclusive);
    }
}

Test(view_neighbours, focus_makes_the_outermost_calls_roots)
{
    cli_save_script("a 5 b 1 b 2 c 10 . . . d b 4 . c 100 . . .");
    cli_expect_rows("--focus b --by-path",
                    "[{'function': 'b', 'parent': null, 'calls': 2, 'inclusive_ns': 17},"
                    " {'function': 'b', 'parent': 1, 'calls': 1, 'inclusive_ns': 12},"
                    " {'function': 'c', 'parent': 2, 'calls': 1, 'inclusive_ns': 10}]");
    cli_expect_rows("--focus b --include c", "[{'function': 'c', 'inclusive_ns': 10}]");
}

Test(view_neighbours, a_pattern_that_matches_nothing_is_an_error_with_advice)
{
    cli_save_calls((const char *[]){"handle_order", "_ZN4json6Parser5valueEv", NULL});
    cli_expect_error("--callers handle_ordr", "--callers 'handle_ordr' matches no function in the "
                                              "trace; the closest name is 'handle_order'");
    cli_expect_error("--callees value", "'json::Parser::value'");
    cli_expect_error("--slowest Order", "the closest name is 'handle_order'");
    cli_expect_error("--focus zebra", "--focus 'zebra' matches no function in the trace\n");
    cli_expect_error("--callers ''", "--callers '' matches no function");
    struct cli_result partly = cli_run("--callers 'handle_order;zebra'");
    cr_expect(partly.status == 0);
    cli_expect_part(partly.err, "warning: --callers 'zebra' matches no function");
    cli_expect_part(cli_run("--callers handle_order --exclude handle_order").err,
                    "on none of the selected paths");
}
