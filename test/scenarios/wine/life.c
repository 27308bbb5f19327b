/* How recording starts and ends on Windows, with DLLs and threads coming and going. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

SCENARIO_SUITE(life);

SCENARIO(life, plugins, "windows/plugins.c", wine_both_hooks)

Test(life, a_plugin_brings_the_runtime)
{
    struct program program =
        program_load("windows/plugins.c", "link plugins-only\nenvironment TRACE_EXCLUDE=run");
    scenario_run(&program, wine_build);
}

Test(life, waiting_threads)
{
    struct program program = program_load("windows/waiting.c", "");
    scenario_run(&program, wine_build);
}

Test(life, a_thread_keeps_its_id_while_it_has_a_record)
{
    build_as(wine_build, "windows/thread_ids.c", "");
    expect_quiet(run_on(&wine_target, "", ""));
    verify("out.trc", "path main 1\npath doomed 1");
}

Test(life, every_function_returns_after_threads_were_lost)
{
    build_as(wine_build, "windows/lost_threads.c", "");
    struct outcome outcome = run_on(&wine_target, "", "");
    expect(outcome.status == 7 && text_has(outcome.out, "returned"), "status %d\n%s",
           outcome.status, outcome.err);
}

/* A live file is what an abrupt end leaves behind, and the next run then says one thing. */
static void expect_ending(const char *environment, const char *how, const char *ended)
{
    bool follows_crash = file_count("out.trc.live") > 0;
    struct outcome outcome = run_on(&wine_target, environment, how);
    bool tells_of_crash = text_has(outcome.err, "the last run ended abruptly");
    const char *rest = tells_of_crash ? strchr(outcome.err, '\n') + 1 : outcome.err;
    expect(outcome.status == 7 && tells_of_crash == follows_crash && !*rest, "%s %s: status %d\n%s",
           environment, how, outcome.status, outcome.err);
    verify("out.trc", text("path main 1\npath main;counted 123456\nended %s", ended));
}

Test(life, a_clean_exit_leaves_one_whole_file)
{
    build_as(wine_build, "windows/endings.c", "");
    const char *const modes[] = {"", "TRACE_MODE=summary", "TRACE_TINY=time", "TRACE_TINY=count"};
    for (size_t i = 0; i < 2 * COUNT_OF(modes); i++) {
        expect_ending(modes[i / 2], i % 2 ? "exit" : "return", "exit");
        /* Wine removes a file a moment after its process has gone. */
        run_ok("for i in $(seq 500); do test \"$(echo out.*)\" = out.trc && exit; sleep 0.02; "
               "done; exit 1");
    }
    expect_ending("", "last-thread", "exit");
}

Test(life, an_abrupt_end_loses_nothing)
{
    build_as(wine_penter_build, "windows/endings.c", "");
    expect_ending("", "terminate", "abrupt");
    expect_ending("", "crash", "abrupt");
    expect_ending("TRACE_MODE=summary", "crash", "abrupt");
    expect_ending("TRACE_MODE=ring", "terminate", "abrupt");
}
