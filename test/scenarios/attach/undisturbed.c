/* A process notices neither an attach nor a detach, wherever its threads stand. */
#include "test/scenarios/harness/attaching.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tools/platform/clock.h"

SCENARIO_SUITE(attach_undisturbed);

/* What the program could find out about itself, besides its code. */
static const char *facts_of(pid_t pid)
{
    return run_ok("cd /proc/%d; grep -h '^Sig[BIC]' task/*/status; ls fd task; cat limits", pid)
        .out;
}

static long mapping_count(pid_t pid)
{
    return (long)text_count_lines(run_ok("cat /proc/%d/maps", pid).out);
}

Test(attach_undisturbed, waits_go_on_and_all_is_put_back)
{
    build_plain("waiting.c", "");
    struct process server = server_start("./program");
    unsigned long long digest = code_digest(server.pid);
    const char *facts = facts_of(server.pid);
    long mappings = 0;
    for (long round = 1; round <= 3; round++) {
        attach(server.pid, round == 3 ? "--module libc" : "");
        expect(code_digest(server.pid) != digest, "the digest does not show the hooks");
        server_step(&server, round);
        detach(server.pid);
        expect(code_digest(server.pid) == digest, "the code differs after round %ld", round);
        expect(strcmp(facts_of(server.pid), facts) == 0, "%s\n%s", facts, facts_of(server.pid));
        expect(report_total(report("out.trc"), "step", "calls") == round, "in round %ld", round);
        mappings = round == 1 ? mapping_count(server.pid) : mappings;
        expect(mapping_count(server.pid) == mappings, "round %ld has left a mapping", round);
    }
    server_finish(server);
}

/* The first thread begins its read under the hooks, and is still in it at the next attach. */
Test(attach_undisturbed, waits_in_a_watched_function)
{
    build_plain("family.c", "");
    struct process server = server_start("./program");
    for (int round = 0; round < 3; round++) {
        attach(server.pid, round == 1 ? "" : "--watch io,locks,allocations");
        server_step(&server, 1);
        server_step(&server, 2);
        await_success("grep -q 'State:.S' /proc/%d/status", server.pid);
        detach(server.pid);
        expect_path_calls("out.trc", "main;serve;step", 3);
    }
    server_finish(server);
}

Test(attach_undisturbed, only_thread_in_the_middle_of_a_write)
{
    build_plain("confined.c", "");
    run_ok("mkfifo pipe");
    struct process reader = process_start("exec 3<pipe; read; wc -c <&3");
    struct process writer = server_start("exec ./program writing 2>&1 >pipe");
    await_success("grep -q 'State:.S' /proc/%d/status", writer.pid);
    attach(writer.pid, "--for 1ms");
    expect(text_has(process_finish(reader).out, "1048576"), "bytes are missing");
    expect(process_finish(writer).status == 0, "the write came back short");
}

/* The kernel goes on with the rest of a sleep in the system call 219. */
Test(attach_undisturbed, timed_sleep_keeps_its_end)
{
    build_plain("confined.c", "");
    struct process sleeper = server_start("./program asleep");
    await_success("grep -q 'State:.S' /proc/%d/status", sleeper.pid);
    attach(sleeper.pid, "--for 1ms");
    await_success("grep -q '^219 ' /proc/%d/syscall", sleeper.pid);
    kill(sleeper.pid, SIGTERM);
    expect(process_finish(sleeper).status == -SIGTERM,
           "the sleep ended, or the signal was blocked");
}

Test(attach_undisturbed, a_signal_that_a_wait_blocks_does_not_end_it)
{
    build_plain("confined.c", "");
    struct process sleeper = server_start("exec ./program masked");
    await_success("grep -q 'State:.S' /proc/%d/status", sleeper.pid);
    kill(sleeper.pid, SIGHUP);
    attach(sleeper.pid, "");
    await_success("grep -q 'State:.S' /proc/%d/status", sleeper.pid);
    kill(sleeper.pid, SIGHUP);
    run_ok(CTL " detach %d", sleeper.pid);
    expect(process_finish(sleeper).status == 0, "the wait was cut short");
}

/* The call has the number 232, and began with a timeout of a million milliseconds. */
Test(attach_undisturbed, epoll_wait_keeps_its_end)
{
    build_plain("confined.c", "");
    uint64_t start_ns = now_ns();
    struct process sleeper = server_start("./program polling");
    await_success("grep -q '^232 ' /proc/%d/syscall", sleeper.pid);
    run_ok("sleep 0.2");
    attach(sleeper.pid, "--for 1ms");
    await_success("grep -q '^232 ' /proc/%d/syscall", sleeper.pid);
    long spent_ms =
        1000000 - strtol(run_ok("cut -d' ' -f5 /proc/%d/syscall", sleeper.pid).out, NULL, 16);
    expect(spent_ms >= 100 && spent_ms <= (long)((now_ns() - start_ns) / NS_PER_MS),
           "the timeout is shorter by %ld ms", spent_ms);
    kill(sleeper.pid, SIGTERM);
    process_finish(sleeper);
}

/* A wait that began anew at each stop would never end. */
Test(attach_undisturbed, other_timeouts_keep_their_ends)
{
    build_plain("timed.c", "");
    struct process server = server_start("./program");
    await_success(CTL " attach %d --for 1ms && test -e over", server.pid);
    server_finish(server);
}

Test(attach_undisturbed, signal_frames_at_every_instruction)
{
    build_plain("parked.c", "");
    struct process server = server_start("./program");
    unsigned long long digest = code_digest(server.pid);
    attach(server.pid, "--exclude on_trap --no-library-calls");
    server_step(&server, -1);
    server_step(&server, -2);
    expect_one_line(run(CTL " detach %d", server.pid), "is still inside a hook");
    expect(code_digest(server.pid) == digest, "the code differs");
    expect(member_boolean(report("out.trc"), "complete"), "the trace is not whole");
    server_step(&server, -1);
    attach(server.pid, "--for 1ms");
    server_finish(server);
}

Test(attach_undisturbed, preempted_fibers_at_every_instruction)
{
    build_plain("preempted.c", "");
    for (long parking = -2; parking >= -3; parking--) {
        struct process server = server_start("./program");
        attach(server.pid, "--exclude on_trap --no-library-calls");
        server_step(&server, -1);
        server_step(&server, parking);
        expect_one_line(run(CTL " detach %d", server.pid), "is still inside a hook");
        expect_refusal(run(CTL " attach %d", server.pid), "has switched to another fiber");
        server_step(&server, -1);
        server_finish(server);
    }
}

Test(attach_undisturbed, cycles_under_load)
{
    build_plain("loaded.cc", "");
    struct process server = server_start("./program 2000");
    unsigned long long digest = code_digest(server.pid);
    for (int cycle = 0; cycle < 8; cycle++)
        attach(server.pid, text("--for 5ms %s", cycle % 2 ? "--no-library-calls" : ""));
    expect(code_digest(server.pid) == digest, "the code differs");
    expect(member_boolean(report("out.trc"), "complete"), "the trace is not whole");
    server_finish(server);
}

Test(attach_undisturbed, cycles_among_forks_and_plugins)
{
    build_plain("family.c", "-DPLUGIN -shared -fPIC -o plugin.so");
    build_plain("restless.c", "");
    struct process server = server_start("./program");
    for (int cycle = 0; cycle < 6; cycle++)
        run_ok(CTL " attach %d --module plugin --for 10ms", server.pid);
    server_finish(server);
}

/* The second victim is the process that does the work for trace-ctl. */
Test(attach_undisturbed, tool_is_killed)
{
    build_plain("family.c", "");
    struct process server = server_start("./program");
    for (int round = 0; round < 12; round++) {
        run(CTL " attach %d --for 1ms & sleep 0.%04d; kill -KILL %s $!", server.pid,
            round * round * 3, round % 2 ? "$(cat /proc/$!/task/$!/children)" : "");
        server_step(&server, 10);
        if (round % 3 == 0)
            run(CTL " detach %d", server.pid);
    }
    run(CTL " detach %d", server.pid);
    attach(server.pid, "");
    server_step(&server, 7);
    detach(server.pid);
    expect_path_calls("out.trc", "main;serve;step", 7);
    server_finish(server);
}

Test(attach_undisturbed, tool_is_killed_in_the_middle_of_a_patch)
{
    build_plain("torn_write.c", "-shared -fPIC -o torn.so");
    build_plain("family.c", "-no-pie");
    struct process server = server_start("./program");
    unsigned long long digest = code_digest(server.pid);
    const char *facts = facts_of(server.pid);
    expect_refusal(run("LD_PRELOAD=./torn.so " CTL " attach %d", server.pid), "left halfway");
    server_step(&server, 5);
    expect_refusal(run("LD_PRELOAD=./torn.so " CTL " detach %d", server.pid), "left halfway");
    server_step(&server, 70);
    expect(code_digest(server.pid) == digest, "the code is not whole");
    expect_path_calls("out.trc", "main;serve;step", 5);
    detach(server.pid);
    expect(strcmp(facts_of(server.pid), facts) == 0, "%s\n%s", facts, facts_of(server.pid));
    server_finish(server);
}

Test(attach_undisturbed, locks_of_allocator_and_loader)
{
    build_plain("locked.c", "");
    struct process server = server_start("./program loader");
    expect_refusal(run(CTL " attach %d --timeout 200ms", server.pid), "the loader's lock");
    run_ok("echo > /proc/%d/fd/0", server.pid);
    attach(server.pid, "");
    await_success(CTL " snapshot %d -o now.trc && " ANALYZE " now.trc --top all | grep -q step",
                  server.pid);
    detach(server.pid);
    server_finish(server);
}

Test(attach_undisturbed, first_thread_has_ended)
{
    build_plain("confined.c", "");
    struct process server = server_start("./program headless");
    await_success("grep -q zombie /proc/%d/status", server.pid);
    attach(server.pid, "");
    server_step(&server, 3);
    detach(server.pid);
    expect_path_calls("out.trc", "go_on;serve;step", 3);
    server_finish(server);
}
