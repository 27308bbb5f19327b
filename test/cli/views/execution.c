/* The views of threads and processes: --by-thread, --by-process, --stacks and --info. */
#include "test/support/cli_harness.h"

CLI_SUITE(view_execution);

static void enter_all(struct trace_builder *b, const char *functions)
{
    for (; *functions; functions++)
        builder_enter(b, (uint32_t)(*functions - 'a' + 1));
}

static struct trace_builder *with_functions_a_to_d(void)
{
    struct trace_builder *b = builder_create();
    for (int letter = 'a'; letter <= 'd'; letter++)
        builder_function(b, cli_text("%c", letter));
    return b;
}

static void save_three_threads(void)
{
    struct trace_builder *b = cli_sample();
    b->current->record.cpu_ns = 1500;
    builder_thread(b, 2)->record.name = span_of_text("sleeper");
    builder_enter(b, builder_function(b, "sleep"));
    builder_spend(b, 150);
    builder_wait(b, 8000);
    builder_exit(b);
    struct thread_record *foreign = &builder_thread(b, 3)->record;
    foreign->flags = THREAD_UNTRACED;
    foreign->cpu_ns = 5000;
    cli_save(b, "out.trc");
}

Test(view_execution, by_thread_lists_threads_that_never_ran_instrumented_code)
{
    save_three_threads();
    cli_expect_rows("--by-thread",
                    "[{'thread': 'sleeper', 'tid': 1002, 'pid': 1001, 'calls': 1,"
                    "  'inclusive_ns': 8150, 'waiting_ns': 8000, 'cpu_ns': null},"
                    " {'thread': null, 'untraced': true, 'calls': 0, 'cpu_ns': 5000},"
                    " {'thread': 'main', 'untraced': false, 'calls': 11, 'cpu_ns': 1500}]");
    cli_expect_text(
        cli_run("--by-thread").out,
        "app: 12 calls in 10.0 us net (10.0 us raw), 3 threads\n"
        "\n"
        "   time  share             waiting      CPU  calls  thread\n"
        "8.15 us  81.5% ########    8.00 us        -      1  sleeper [1002]\n"
        "      -      -                   -  5.00 us      0  (unnamed) [1003] (not instrumented)\n"
        "1.85 us  18.5% ##           400 ns  1.50 us     11  main [1001]\n");
}

Test(view_execution, running_ranks_busy_threads_above_waiting_ones)
{
    save_three_threads();
    cli_expect_column("--by-thread --running", "thread", "null main sleeper");
}

Test(view_execution, several_traces_merge_or_show_by_process)
{
    save_three_threads();
    cli_save(cli_sample(), "other.trc");
    cli_expect_rows("other.trc out.trc --by-process",
                    "[{'process': 'app', 'pid': 1001, 'parent_pid': 1, 'trace': 'out.trc',"
                    "  'threads': 3, 'calls': 12, 'inclusive_ns': 10000, 'cpu_ns': 6500},"
                    " {'pid': 1002, 'trace': 'other.trc', 'calls': 11}]");
    cli_expect_text(cli_labels("other.trc out.trc --by-process"),
                    "app [1001] out.trc\napp [1002] other.trc\n");
    cli_expect_part(cli_labels(". --by-thread"), "main [1001 of process 1002]\n");
    cli_expect_rows(". --sort calls --top 1", "[{'function': 'token', 'calls': 14}]");
    cli_expect_part(cli_run(".").out, "2 processes: 23 calls");
}

Test(view_execution, equal_stacks_are_grouped)
{
    struct trace_builder *b = with_functions_a_to_d();
    enter_all(b, "ab");
    for (uint32_t id = 2; id <= 6; id++) {
        builder_thread(b, id)->record.name = span_of_text("w");
        enter_all(b, "cd");
    }
    builder_thread(b, 7)->record.flags = THREAD_UNTRACED;
    builder_thread(b, 8)->record.flags = THREAD_ENDED;
    builder_call(b, 1, 10);
    cli_save(b, "out.trc");
    cli_expect_rows("--stacks",
                    "[{'threads': 5, 'tids': [1002, 1003, 1004, 1005, 1006], 'depth': 2,"
                    "  'stack': ['c', 'd'], 'function': 'd'},"
                    " {'threads': 1, 'thread_names': ['main'], 'stack': ['a', 'b']},"
                    " {'tids': [1007], 'depth': 0, 'stack': [], 'function': null}]");
    cli_expect_text(cli_run("--stacks").out, "5 threads: w [1002], w [1003], w [1004] and 2 more\n"
                                             "  #0 d\n"
                                             "  #1 c\n"
                                             "\n"
                                             "1 thread: main [1001]\n"
                                             "  #0 b\n"
                                             "  #1 a\n"
                                             "\n"
                                             "1 thread: (unnamed) [1007]\n"
                                             "  (not in an instrumented function)\n");
    cli_expect_part(cli_run("--stacks --top 1").out, "#1 c\n\nShowing 1 of 3 stacks");
    cli_expect_part(cli_run("--stacks --format csv").out, "\n1,1001,main,2,\"a;b\",b,");
    cli_expect_column("--stacks --exclude d", "function", "c b null");
}

Test(view_execution, recursion_in_a_stack_is_folded)
{
    struct trace_builder *b = with_functions_a_to_d();
    enter_all(b, "aabcbcbcbcddddd");
    cli_save(b, "out.trc");
    cli_expect_text(cli_run("--stacks").out, "1 thread: main [1001]\n"
                                             "  #0  d\n"
                                             "      ... that frame 4 more times\n"
                                             "  #5  c\n"
                                             "  #6  b\n"
                                             "      ... those 2 frames 3 more times\n"
                                             "  #13 a\n"
                                             "  #14 a\n");
    cli_expect_rows("--stacks", "[{'depth': 15}]");
}

Test(view_execution, info_gives_every_fact)
{
    struct trace_builder *b = builder_create();
    b->process.arguments = (struct span){"app\0-n\0two words", 16};
    b->ticks_per_us = 2000;
    b->costs = (struct hook_costs){20 * COST_UNITS_PER_TICK, 30 * COST_UNITS_PER_TICK, 0,
                                   2 * COST_UNITS_PER_TICK};
    b->current->record.repairs = 1200;
    b->current->record.stray_exits = 1;
    b->current->record.switches = 3;
    b->current->record.guesses = 4;
    builder_enter(b, builder_function(b, "main"));
    builder_stall(b, 200);
    builder_wait(b, 1000);
    builder_spend(b, 2800);
    builder_exit(b);
    builder_thread(b, 2)->record.flags = THREAD_UNTRACED;
    builder_end(b);
    size_t bytes = b->writer.out.bytes;
    builder_write_file("out.trc", buffer_span(&b->writer.out));
    builder_destroy(b);

    cli_expect_text(
        cli_run("--info").out,
        cli_text("trace      out.trc, %zu bytes, %zu.00 bytes a call\n"
                 "holds      events\n"
                 "records    calls alone\n"
                 "program    /bin/app -n two words\n"
                 "process    1001, child of 1, on host\n"
                 "started    2023-11-14 22:13:20.000000 +0000\n"
                 "duration   2.00 us\n"
                 "clock      TSC at 2.000 GHz\n"
                 "threads    2, of which 1 never ran instrumented code\n"
                 "events     2\n"
                 "calls      1\n"
                 "time       1.89 us net, 2.00 us raw, 500 ns of it waiting\n"
                 "hook cost  25.0 +- 1.0 ns a call, 10.0 ns of it inside the call\n"
                 "overhead   25 ns in hooks and 100 ns in pauses, 8%% of the running time\n"
                 "stacks     1,200 repairs, 1 stray exit, 3 switches, 4 guessed parents\n"
                 "ended      exit\n"
                 "missing    nothing\n",
                 bytes, bytes));
    cli_expect_rows(
        "--info", cli_text("[{'program': '/bin/app', 'arguments': ['app', '-n', 'two words'],"
                           " 'clock': 'tsc', 'clock_reason': null, 'ticks_per_second': 2e9,"
                           " 'start_wall_ns': 1700000000000000000, 'events': 2, 'file_bytes': %zu,"
                           " 'inner_cost_ns': 10.0, 'outer_cost_ns': 15.0, 'hook_ns': 25,"
                           " 'pause_ns': 100, 'repairs': 1200, 'stray_exits': 1, 'switches': 3,"
                           " 'guessed_parents': 4, 'ended': 'exit', 'complete': true}]",
                           bytes));
}

Test(view_execution, info_says_why_the_os_clock_is_used_and_what_is_missing)
{
    struct trace_builder *b = cli_sample();
    b->process.clock = CLOCK_KIND_OS;
    b->process.clock_reason = span_of_text("the TSC is not invariant");
    builder_flush(b);
    const char *info = cli_run(cli_text("--info %s", builder_save(b))).out;
    builder_destroy(b);
    cli_expect_part(info, "clock      the OS clock (the TSC is not invariant)\n");
    cli_expect_part(info, "hook cost  unknown\n");
    cli_expect_part(info, "ended      unknown");
    cli_expect_part(info, "missing    an unknown number of events\n");
}
