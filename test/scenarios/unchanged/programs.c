/* Programs that were built without hooks, under trace-ctl run. */
#include "../harness/ctl_support.h"

#include <string.h>

SCENARIO_SUITE(unchanged);

#define UNCHANGED(test, name) SCENARIO(unchanged, test, name, unchanged_builds)
#define UNCHANGED_ONCE(test, name) SCENARIO_ONCE(unchanged, test, name, unchanged_builds, "")

UNCHANGED(optimised_code, "unchanged/optimised.c")
UNCHANGED(paths, "calls/paths.c")
UNCHANGED(exception, "unwinding/exception.cc")
UNCHANGED(longjmp_loop, "unwinding/longjmp_loop.c")
UNCHANGED(fibers, "fibers/heap_stacks.c")
UNCHANGED(plt_address, "libraries/plt_address.c")
UNCHANGED_ONCE(stack_arguments, "calls/stack_arguments.c")
UNCHANGED_ONCE(aligned_frames, "calls/aligned_frames.c")
UNCHANGED_ONCE(registers, "calls/registers.c")
UNCHANGED_ONCE(no_unwind_tables, "calls/no_unwind_tables.c")
UNCHANGED_ONCE(before_and_after_main, "calls/before_and_after_main.cc")
UNCHANGED_ONCE(exception_recursive, "unwinding/exception_recursive.cc")
UNCHANGED_ONCE(exception_rethrown, "unwinding/exception_rethrown.cc")
UNCHANGED_ONCE(plugin_constructors, "libraries/plugin_constructors.c")
UNCHANGED_ONCE(longjmp_from_callback, "unwinding/longjmp_from_callback.c")
UNCHANGED_ONCE(cancellation, "unwinding/cancellation.c")
UNCHANGED_ONCE(cancellation_asynchronous, "unwinding/cancellation_asynchronous.c")
UNCHANGED_ONCE(neighbouring_fibers, "fibers/neighbours.c")
UNCHANGED_ONCE(migrating_fibers, "fibers/migration.c")
UNCHANGED_ONCE(hand_written_fibers, "fibers/hand_written.c")
UNCHANGED_ONCE(boost_context, "fibers/boost_context.cc")
UNCHANGED_ONCE(coroutine, "fibers/coroutine.cc")
UNCHANGED_ONCE(alternate_stack, "signals/alternate_stack.c")
UNCHANGED_ONCE(storm, "signals/storm.c")
UNCHANGED_ONCE(jump_out_of_hook, "signals/jump_out_of_hook.c")
UNCHANGED_ONCE(plugin_reload, "libraries/plugin_reload.c")
UNCHANGED_ONCE(plugin_in_plain_host, "libraries/plugin_in_plain_host.c")
UNCHANGED_ONCE(fork_threaded, "processes/fork_threaded.c")
UNCHANGED_ONCE(fork, "processes/fork.c")
UNCHANGED_ONCE(daemon, "processes/daemon.c")
UNCHANGED_ONCE(own_malloc, "undisturbed/own_malloc.c")
UNCHANGED_ONCE(errno_and_last_thread, "undisturbed/errno_and_last_thread.c")
UNCHANGED_ONCE(backtrace_at_every_instruction, "unchanged/stepping.c")
UNCHANGED_ONCE(exception_from_a_moved_instruction, "unchanged/faults.cc")
UNCHANGED_ONCE(label_differences, "unchanged/label_differences.c")
UNCHANGED_ONCE(tiny_jumps, "unchanged/tiny_jumps.c")
UNCHANGED_ONCE(rustc_and_mold, "unchanged/rustc_and_mold.c")

SCENARIO_ONCE(unchanged, recursion, "calls/recursion.c", unchanged_builds,
              "flags -fno-optimize-sibling-calls")
SCENARIO_ONCE(unchanged, minimal_stack, "signals/minimal_stack.c", &unchanged_builds[2],
              "program-flags -DSPARE_BYTES=768")
SCENARIO_ONCE(unchanged, built_for_gprof, "calls/paths.c", unchanged_builds, "flags -pg")
SCENARIO_ONCE(unchanged, flight_recorder, "calls/paths.c", unchanged_builds,
              "environment TRACE_MODE=ring")
SCENARIO_ONCE(unchanged, killed, "crashes/die.c", unchanged_builds,
              "flags '-DDEATH=raise(SIGKILL)'\nstatus -9\ncalls raise 1")

Test(unchanged, fixed_addresses_marked_branch_targets_and_small_code)
{
    struct program program = program_load("unchanged/optimised.c", "");
    struct variant variant = unchanged_builds[0];
    const char *const ways[] = {"-fno-pie -no-pie", "-fcf-protection", "-Os", "-fuse-ld=lld"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        variant.name = text("way-%zu", i);
        variant.flags = text("%s %s", unchanged_builds[0].flags, ways[i]);
        scenario_run(&program, &variant);
        expect(!report_row(report("out.trc --by-function"), "function", "seldom_odd.cold"),
               "a cold part has a row");
    }
}

Test(unchanged, hand_written_code_is_hooked_or_listed)
{
    struct program program = program_load("unchanged/hand_written.c", "");
    scenario_run(&program, unchanged_builds);
    const char *info = run_ok(ANALYZE " out.trc --info").out;
    const char *const lines[] = {"left alone has_data: it uses its own code as data",
                                 "left alone runs_on: it runs on into the code after it",
                                 "left alone strides: it is unclear where its jumps lead",
                                 "left alone finds_itself: it uses its own code as data"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        expect(text_has(info, lines[i]), "no line \"%s\" in:\n%s", lines[i], info);
    const json_t *row = json_array_get(member(report("out.trc --info"), "rows"), 0);
    expect(json_array_size(member(row, "left_alone")) == COUNT_OF(lines) &&
               member_integer(row, "wanted_functions") - member_integer(row, "hooked_functions") ==
                   COUNT_OF(lines),
           "wrong counts in %s", json_text(row));
    const json_t *rows = member(report("out.trc --by-path"), "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        expect(member_integer(json_array_get(rows, i), "depth") <= 10, "tail jumps nest for ever");
}

Test(unchanged, a_debugger_finds_the_place_of_a_fault_in_a_trampoline)
{
    build_as(unchanged_builds, "unchanged/faults.cc", "");
    const char *out = run_ok("gdb -nx -q -batch -ex run -ex bt -ex 'generate-core-file core' "
                             "--args " CTL " run ./program die")
                          .out;
    const char *of_core = run_ok("gdb -nx -q -batch -ex bt ./program core").out;
    for (int i = 0; i < 2; i++, out = of_core)
        expect(text_has(out, "#1  load (pointer=0x0) at ") && text_has(out, " in main ("),
               "wrong frames in:\n%s", out);
}

Test(unchanged, a_breakpoint_after_the_prologue_is_met)
{
    build_as(&unchanged_builds[1], "unchanged/breakpoint.c", "flags -O0");
    const char *out = run_ok("gdb -nx -q -batch -ex run -ex 'break take_ticket' -ex continue "
                             "-ex continue -ex continue --args " CTL " run ./program")
                          .out;
    expect(text_has(out, "Breakpoint 1, take_ticket") && text_has(out, "exited normally"),
           "GDB said:\n%s", out);
    verify("out.trc", "path main 1\npath main;take_ticket 2");
}

/* Has GDB stop twice at each instruction, other than padding and `ret`, from when the hooks are in.
 * Returns where it has stopped, and how the program has ended. */
static const char *stops_everywhere(const char *setting, const char *launcher)
{
    run_ok("objdump -d -j .text --no-show-raw-insn program | "
           "awk -v start=$(nm program | sed -n 's/ T main$//p') "
           "'/^ .*:/ && !/ret|nop|xchg/ { sub(/:/, \"\"); "
           "print \"break *(char *) main - 0x\" start \" + 0x\" $1; "
           "print \"enable count 2 $bpnum\" }' >commands && "
           "printf 'while $_isvoid($_exitcode)\\ncontinue\\nend\\n' >>commands");
    return run_ok("gdb -nx -q -batch -readnever -iex '%s' -ex 'set breakpoint always-inserted' "
                  "-ex 'set breakpoint pending on' -ex 'catch exec' "
                  "-ex run -ex 'break __libc_start_main' -ex continue -x commands "
                  "--args %s ./program | grep -oE 'point [0-9]+,|exited normally|signal SIG.*'",
                  setting, launcher)
        .out;
}

Test(unchanged, no_breakpoint_does_harm_in_a_debugger_that_knows_nothing_of_hooks)
{
    const char *const ways[] = {"-O0", "-O2 -fno-pie -no-pie", "-O2"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        build_as(unchanged_builds, "unchanged/optimised.c", text("flags %s", ways[i]));
        const char *out = stops_everywhere("set auto-load off", CTL " run");
        expect(text_has(out, "exited normally") && text_count_lines(out) > 100, "with %s:\n%s",
               ways[i], out);
        verify("out.trc", "calls choose 600");
    }
}

Test(unchanged, every_breakpoint_is_met_with_the_script)
{
    build_as(unchanged_builds, "unchanged/optimised.c", "");
    const char *plain = stops_everywhere("set auto-load off", "env");
    const char *traced = stops_everywhere("set auto-load safe-path " STAGE, CTL " run");
    expect(text_count_lines(plain) > 100 && strcmp(plain, traced) == 0, "%s\n%s", plain, traced);
}

/* Returns the lines at which GDB has stopped, and how the program has ended. */
static const char *stops_of(const char *launcher)
{
    return run_ok("gdb -nx -q -batch -iex 'set auto-load safe-path " STAGE "' "
                  "-iex 'set debug-file-directory none' -ex run -ex 'break breakpoint.c:11' "
                  "-ex c -ex delete -ex next -ex step -ex next -ex until -ex c "
                  "--args %s ./program | grep -oE '^[0-9]+\\s.*|exited normally|signal SIG[^T].*'",
                  launcher)
        .out;
}

Test(unchanged, a_debugger_stops_at_a_moved_instruction_and_steps)
{
    build_as(unchanged_builds, "unchanged/breakpoint.c", "flags -O0");
    const char *plain = stops_of(""), *traced = stops_of(CTL " run");
    expect(text_count_lines(plain) == 6 && strcmp(plain, traced) == 0, "%s\n%s", plain, traced);
    expect(text_has(report_warnings(report("out.trc")), "a debugger has taken out hooks"),
           "the trace does not say that calls are missing");
}

Test(unchanged, names_come_after_the_run)
{
    build_as(unchanged_builds, "unchanged/optimised.c", "libraries -Wl,-Map=program.map");
    run_ok("objcopy --only-keep-debug program debug && strip program && " CTL " run ./program");
    expect(!report_row(report("out.trc --by-function"), "function", "choose"), "it has names");
    const char *const sources[] = {"debug", "program.map"};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const json_t *named = report("out.trc --by-function --symbols %s", sources[i]);
        expect(report_total(named, "choose", "calls") == 600 &&
                   report_total(named, "seldom_odd", "calls") == 1000,
               "wrong counts with names from %s", sources[i]);
    }
}

Test(unchanged, fortran_with_openmp)
{
    run_ok("gfortran -O2 -g -fno-inline -fopenmp " PROGRAMS "/unchanged/parallel.f90 -o program");
    expect(text_has(run_ok(CTL " run ./program").out, "338350"), "wrong sum");
    verify("out.trc", "calls add_square 100\ncalls GOMP_parallel 1");
}

Test(unchanged, with_a_sanitizer)
{
    struct program program = program_load("calls/paths.c", "flags -fsanitize=address");
    scenario_run(&program, unchanged_builds);
}

Test(unchanged, split_stacks_get_no_hooks)
{
    build_as(&unchanged_builds[2], "calls/recursion.c", "flags -fsplit-stack");
    struct outcome outcome = run(CTL " run ./program");
    expect(outcome.status == 0 && text_has(outcome.err, "-fsplit-stack"), "status %d, and:\n%s",
           outcome.status, outcome.err);
}

Test(unchanged, libraries_without_start_files_and_in_other_namespaces)
{
    run_ok("gcc -O2 -D_GNU_SOURCE " PROGRAMS "/unchanged/apart.c -o program");
    for (int i = 0; i < 2; i++)
        run_ok("gcc -O2 -DPLUGIN -shared -fPIC " PROGRAMS "/unchanged/apart.c %s",
               i ? "-o libapart.so" : "-nostartfiles -o libbare.so");
    expect_quiet(run(CTL " run --module libbare --module libapart ./program"));
    verify("out.trc", "calls prepare 4\ncalls in_plugin 4\ncalls getppid 8");
}

Test(unchanged, a_child_exits_while_the_loader_is_locked)
{
    build_as(unchanged_builds, "unchanged/locked_loader.c", "");
    run_ok(CTL " run --module 'libc.so*' --include main ./program");
}

Test(unchanged, skipping_tiny_functions)
{
    build_as(unchanged_builds, "filters/tiny.c", "");
    expect_quiet(run("TRACE_TINY=skip " CTL " run ./program"));
    verify("out.trc", "path main 1\npath main;left 20\npath main;right 20\npath main;slow 20");
    expect(report_total(report("out.trc --by-function"), "tiny", "calls") < 2000000, "not skipped");
}

Test(unchanged, the_c_library_too)
{
    build_as(unchanged_builds, "unchanged/library_calls.c", "");
    run_ok(CTL " run --module '*' ./program");
    verify("out.trc", "path main;jump_back 1\npath main 1\ncalls compare 3\ncalls usleep 2");
}
