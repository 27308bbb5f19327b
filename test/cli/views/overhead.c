/* The warning about overhead, and --suggest-exclusions. */
#include <stdlib.h>

#include "test/support/cli_harness.h"

CLI_SUITE(view_overhead);

/* A call costs 100 ns, all of it inside. */
static struct trace_builder *start_main(void)
{
    struct trace_builder *b = builder_create();
    b->costs.inner = 100 * COST_UNITS_PER_TICK;
    builder_enter(b, builder_function(b, "main"));
    builder_spend(b, 100);
    return b;
}

static void call_often(struct trace_builder *b, const char *symbol, int calls, uint64_t net_ns)
{
    uint32_t function = builder_function(b, symbol);
    for (int i = 0; i < calls; i++)
        builder_call(b, function, 100 + net_ns);
}

static void finish_main(struct trace_builder *b)
{
    builder_exit(b);
    cli_save(b, "out.trc");
}

static void save_loop(int calls, uint64_t net_ns, uint64_t waiting_ns)
{
    struct trace_builder *b = start_main();
    call_often(b, "tiny", calls, net_ns);
    builder_wait(b, waiting_ns);
    finish_main(b);
}

Test(view_overhead, dominant_overhead_gets_one_line_with_a_remedy)
{
    save_loop(20000, 25, 90000000);
    const char *warning = "overhead is about 95% of the running time (80% measured), so net times "
                          "are rough; try --suggest-exclusions";
    struct cli_result table = cli_run("");
    cli_expect_part(table.out, cli_text("in this range\nNote: %s.\n", warning));
    cli_expect_text(table.err, "");
    cli_expect_document("", cli_text("{'warnings': ['%s']}", warning));
    cli_expect_part(cli_in_terminal(80, 24, "$ANALYZE"), "so net times are\nrough; try");
    struct cli_result csv = cli_run("--format csv");
    cli_expect_no_part(csv.out, "overhead");
    cli_expect_part(csv.err, warning);
}

Test(view_overhead, a_comparison_gets_that_line_too)
{
    save_loop(20000, 25, 0);
    cli_expect_part(cli_run("--diff out.trc").out, "\nNote: overhead is about 95%");
    cli_expect_part(cli_run("--diff out.trc --format markdown").out,
                    "\nNote: overhead is about 95%");
    cli_expect_part(cli_run("--diff out.trc --format csv").err, "warning: overhead is about 95%");
    cli_expect_part(cli_run("--fail-if 'calls>20000' --format csv").err,
                    "warning: overhead is about 95%");
}

Test(view_overhead, info_gives_the_same_share_as_the_warning)
{
    struct trace_builder *b = start_main();
    call_often(b, "tiny", 20000, 25);
    builder_stall(b, 9000000);
    finish_main(b);
    const char *info = cli_run("--info").out;
    cli_expect_part(info, "2.00 ms in hooks and 9.00 ms in pauses, 99% of the running time\n");
    cli_expect_part(info, "overhead is 99% of the running time");
}

/* Of 4 ms, the hooks took 2. The range of the rest starts at 1 ms. */
Test(view_overhead, much_of_a_wide_range_is_overhead_too)
{
    struct trace_builder *b = start_main();
    b->costs.uncertainty = 60 * COST_UNITS_PER_TICK;
    call_often(b, "tiny", 20000, 50);
    call_often(b, "long", 1, 1000000);
    finish_main(b);
    const char *share = "about 69% of the running time (50% measured)";
    cli_expect_part(cli_run("").out, cli_text("overhead is %s", share));
    cli_expect_part(cli_run("--info").out, cli_text("in pauses, %s", share));
    cli_must("$ANALYZE --format summary -o summary.trc");
    cli_expect_part(cli_run("summary.trc").out, share);
}

Test(view_overhead, stalls_can_bring_the_line_about)
{
    struct trace_builder *b = start_main();
    call_often(b, "tiny", 20000, 400);
    builder_stall(b, 6000000);
    finish_main(b);
    cli_expect_part(cli_run("").out, "overhead is 50% of the running time");

    b = start_main();
    call_often(b, "short", 20000, 1100);
    builder_stall(b, 60000000);
    finish_main(b);
    cli_expect_no_part(cli_run("").out, "overhead");
}

Test(view_overhead, little_overhead_gets_no_line)
{
    save_loop(20000, 201, 0);
    cli_expect_no_part(cli_run("").out, "overhead");
    cli_expect_document("", "{'warnings': []}");
    save_loop(20000, 199, 0);
    cli_expect_part(cli_run("").out, "overhead is 33%");
    save_loop(50, 1, 0);
    cli_expect_document("", "{'warnings': []}");
}

/* Builds a program in which `tiny` is inlined into `host`, and `kept` is not. Returns the report on
 * a trace of that program in which the hooks dominate. */
static const char *report_on_build(const char *compile, const char *host_attribute)
{
    cli_must(cli_text("echo 'volatile int sink; static void tiny(void) { sink++; }"
                      "__attribute__((noinline)) void kept(void) { sink--; }"
                      "__attribute__((noinline %s)) void host(void) { kept(); tiny(); kept(); }"
                      "int main(void) { host(); }' > app.c",
                      host_attribute));
    cli_must("echo 'void __cyg_profile_func_enter(void) {} void __cyg_profile_func_exit(void) {}"
             "void __fentry__(void) {} void __return__(void) {}' | gcc -shared -xc - -o hooks.so");
    cli_must(cli_text(
        "%s -O2 -fPIE -c app.c && gcc -pie -Wl,--build-id=0x41424344 app.o hooks.so -o app",
        compile));
    const char *address = cli_shell("nm app | grep -w kept").out;
    struct trace_builder *b = builder_create();
    b->costs.inner = 100 * COST_UNITS_PER_TICK;
    uint32_t kept = builder_function_record(
        b, (struct function_record){.module = builder_module(b, cli_here("app"), "ABCD"),
                                    .offset = strtoull(address, NULL, 16),
                                    .symbol = span_of_text("kept")});
    for (int i = 0; i < 20000; i++)
        builder_call(b, kept, 125);
    cli_save(b, "out.trc");
    return cli_run("").out;
}

Test(view_overhead, a_build_in_use_is_not_recommended)
{
    const char *without = "try --suggest-exclusions.\n";
    cli_expect_part(report_on_build("clang -finstrument-functions-after-inlining", ""), without);
    cli_expect_part(report_on_build("clang -finstrument-functions", ""),
                    "try a build with `pkg-config --cflags trace-clang-fast`.\n");
#ifdef __x86_64__
    const char *with = "try a build with `pkg-config --cflags trace-gcc-fast`.\n";
    cli_expect_part(report_on_build("gcc -fprofile -mfentry -minstrument-return=call", ""),
                    without);
    cli_expect_part(report_on_build("gcc -finstrument-functions", ""), with);
    cli_expect_part(report_on_build("gcc -finstrument-functions -fno-plt", ""), with);
    cli_expect_part(report_on_build("gcc -finstrument-functions", ", no_instrument_function"),
                    with);
#endif
}

Test(view_overhead, suggestions_are_a_pattern_file)
{
    struct trace_builder *b = start_main();
    call_often(b, "_ZN3VecdeEv", 500, 5);
    call_often(b, "tiny", 2000, 5);
    call_often(b, "rare", 3, 5);
    call_often(b, "slow", 200, 1000);
    finish_main(b);
    cli_must("$ANALYZE --suggest-exclusions -o tiny.list");
    cli_expect_text(cli_read_file("tiny.list"),
                    "# Short functions that are called often. Save this and set "
                    "TRACE_EXCLUDE=@FILE.\n"
                    "# Their time then stays with their callers.\n"
                    "# All of it: saves 250 us in 2,500 calls, 92.5% of all calls.\n"
                    "tiny                                    # saves 200 us in 2,000 calls\n"
                    "Vec::operator\\*                         # saves 50.0 us in 500 calls\n");
    cli_expect_column("--exclude @tiny.list", "function", "slow main rare");
    cli_expect_rows("--suggest-exclusions --top 1",
                    "[{'pattern': 'tiny', 'calls': 2000, 'saving_ns': 200000}]");
}

Test(view_overhead, no_suggestion_hits_a_costly_function_of_the_same_name)
{
    struct trace_builder *b = start_main();
    call_often(b, "_Z3geti", 5000, 5);
    call_often(b, "_Z3getPKc", 1, 50000);
    call_often(b, "_Z3puti", 5000, 5);
    call_often(b, "_Z3putIdEvT_", 1, 50000);
    call_often(b, "_Z3addi", 300, 5);
    call_often(b, "_Z3addd", 200, 5);
    finish_main(b);
    cli_expect_rows("--suggest-exclusions", "[{'pattern': 'add', 'calls': 500}]");
}

Test(view_overhead, one_pattern_covers_the_instances_of_a_template_if_all_are_short)
{
    struct trace_builder *b = start_main();
    call_often(b, "_ZN3BoxIiE3getEv", 300, 5);
    call_often(b, "_ZN3BoxIdE3getEv", 90, 5);
    call_often(b, "_ZN3BoxIiE3setEv", 200, 5);
    call_often(b, "_ZN3BoxIdE3setEv", 1, 50000);
    finish_main(b);
    cli_expect_rows("--suggest-exclusions", "[{'pattern': 'Box::get', 'calls': 390},"
                                            " {'pattern': 'Box<int>::set', 'calls': 200}]");
}

Test(view_overhead, a_function_that_is_long_on_one_path_is_not_suggested)
{
    struct trace_builder *b = start_main();
    call_often(b, "lock", 5000, 5);
    builder_enter(b, builder_function(b, "contend"));
    builder_call(b, 2, 90000);
    builder_exit(b);
    finish_main(b);
    cli_expect_part(cli_run("--suggest-exclusions").out, "# No function is short enough");
}

Test(view_overhead, suggestions_hold_only_harmless_names_that_the_runtime_knows)
{
    struct trace_builder *b = start_main();
    call_often(b, "", 900, 5);
    call_often(b, "a;b\n\xc2\x9b", 500, 5);
    finish_main(b);
    cli_must("$ANALYZE --suggest-exclusions > list");
    cli_expect_part(cli_read_file("list"), "calls.\na\\;b?? ");
    cli_expect_column("--exclude @list", "function", "app+0x20 main");
}

Test(view_overhead, a_stripped_program_is_told_why_it_gets_no_suggestions)
{
    struct trace_builder *b = start_main();
    call_often(b, "", 900, 5);
    finish_main(b);
    cli_expect_part(cli_run("--suggest-exclusions").out,
                    "trace an unstripped build.\n# No other function is short enough");
}
