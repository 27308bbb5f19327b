/* Programs that confine themselves, or are started confined: they live, and are recorded. */
#include "test/scenarios/harness/steps.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

SCENARIO_SUITE(sandboxes);

/* What systemd's SystemCallFilter=~@resources forbids, and its neighbours. */
static const char *scheduling_calls(void)
{
    return text("%d,%d,%d,%d,%d,%d", SYS_sched_setattr, SYS_sched_setaffinity,
                SYS_sched_setscheduler, SYS_setpriority, SYS_setrlimit, SYS_capset);
}

/* ./program-plain is the same program without the runtime. */
static void build_both(void)
{
    build(STEPS, "");
    run_ok("gcc -O2 -D_GNU_SOURCE -DTRACE_DISABLE -I" STAGE "/include " PROGRAMS "/" STEPS
           " -pthread -o program-plain");
}

#define MUCH_WORK "work=1500000 sleep=150 work=1500000"

Test(sandboxes, filter_of_a_service_manager)
{
    build_both();
    expect_quiet(run("./program-plain deny=%s 'exec=exec ./program " MUCH_WORK
                     " fork work=5 end wait'",
                     scheduling_calls()));
    expect_work(".", 3000005);
    expect_files("out.N.trc out.trc");
    expect_one_line(run("TRACE_WRITER_CPUS=0 ./program-plain deny=%s 'exec=exec ./program work=5'",
                        scheduling_calls()),
                    "seccomp");
    expect_quiet(run("TRACE_WRITER_CPUS=0 ./program-plain deny=%d 'exec=exec ./program work=5'",
                     SYS_reboot));
}

Test(sandboxes, narrow_filter_of_a_service_manager)
{
    build_both();
    expect_quiet(run("./program-plain deny=%d,%d,%d,%d,%d,%d 'exec=exec ./program work=300000 "
                     "fork work=5 end wait'",
                     SYS_socket, SYS_madvise, SYS_fallocate, SYS_getdents64, SYS_close_range,
                     SYS_pidfd_getfd));
    expect_work(".", 300005);
}

Test(sandboxes, waits_have_no_kind_under_a_filter_that_forbids_asking)
{
    build_both();
    const char *commands[] = {
        text("./program deny=%d sleep=100 work=5", SYS_getrusage),
        text("./program-plain deny=%d 'exec=exec ./program sleep=100 work=5'", SYS_getrusage)};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        expect_quiet(run("%s", commands[i]));
        const json_t *row = report_row(report("out.trc"), "function", "main");
        expect(member_integer(row, "waiting_ns") > 50000000 &&
                   json_is_null(member(row, "blocked_ns")),
               "%s", json_text(row));
    }
}

Test(sandboxes, waits_have_their_kind_without_proc)
{
    skip_unless_it_works("unshare -rm mount -t tmpfs none /proc");
    build(STEPS, "link static");
    run_ok("unshare -rm sh -c 'mount -t tmpfs none /proc && exec ./program sleep=100 work=5'");
    verify("out.trc", "range main blocked_ns 50000000 900000000000");
}

Test(sandboxes, filter_of_one_thread_holds_for_that_alone)
{
    build(STEPS, "");
    expect_quiet(run("./program work=1 deny-to-other-thread=%d,%d fork work=5 end wait", SYS_clone,
                     SYS_openat));
    expect_work(".", 6);
}

Test(sandboxes, signals_still_arrive_under_a_filter_that_forbids_blocking_them)
{
    build(STEPS, "");
    expect(run("./program deny=%d work=5 raise=%d", SYS_rt_sigprocmask, SIGTERM).status == -SIGTERM,
           "the signal was held back");
}

Test(sandboxes, strict_mode)
{
    build(STEPS, "");
    expect_one_line(run("./program work=5 strict=100000"), "strict mode");
    expect_incomplete("out.trc", "strict mode");
}

Test(sandboxes, filter_added_later)
{
    const char *const filters[] = {
        text("deny=%s", scheduling_calls()),
        text("deny-unseen=%s", scheduling_calls()),
        text("deny=%d,%d,%d,%d,%d", SYS_openat, SYS_prctl, SYS_tgkill, SYS_fallocate, SYS_unlinkat),
        text("deny-to-thread=%d,%d,%d", SYS_write, SYS_prctl, SYS_getpid),
        text("allow=%d,%d,%d,%d,%d,%d,%d", SYS_write, SYS_exit_group, SYS_futex, SYS_mmap,
             SYS_clock_nanosleep, SYS_clock_gettime, SYS_rt_sigprocmask),
        text("allow=%d,%d,%d,%d,%d", SYS_write, SYS_exit_group, SYS_mmap, SYS_clock_nanosleep,
             SYS_clock_gettime),
    };
    for (size_t i = 0; i < 2 * COUNT_OF(filters); i++) {
        if (i % COUNT_OF(filters) == 0)
            build(STEPS, i ? "link static" : "");
        expect_quiet(run("./program work=1 %s " MUCH_WORK, filters[i % COUNT_OF(filters)]));
        expect_work("out.trc", 3000001);
    }
}

Test(sandboxes, filter_right_after_dropping_root)
{
    skip_unless_root();
    build(STEPS, "");
    struct process server =
        process_start(text("exec ./program drop deny=%d,%d,%d,%d,%d work=5 pause", SYS_setresuid,
                           SYS_setuid, SYS_setresgid, SYS_setgid, SYS_capset));
    process_await_line(&server);
    expect(run("grep -E '^Uid:.0' /proc/%d/task/*/status", server.pid).status == 1,
           "a thread is still root");
    expect_quiet(process_finish(server));
    expect_work("out.trc", 5);
}

Test(sandboxes, writer_that_may_not_give_up_root_ends)
{
    skip_unless_root();
    build(STEPS, "");
    struct process server = process_start(
        text("exec ./program work=5 deny=%d,%d setreuid pause", SYS_setresuid, SYS_setuid));
    process_await_line(&server);
    run_ok("while grep -qx trace-writer /proc/%d/task/*/comm; do sleep 0.01; done", server.pid);
    expect_one_line(process_finish(server), "privileges");
    expect_incomplete("out.trc", "privileges");
}

Test(sandboxes, nothing_waits_for_a_dead_writer)
{
    build(STEPS, "");
    expect_one_line(
        run("./program work=9 sleep=100 deny-unseen=%d,%d " MUCH_WORK, SYS_pread64, SYS_fallocate),
        "writer thread");
    expect_incomplete("out.trc", "writer thread");
}

Test(sandboxes, child_that_may_start_no_thread)
{
    build(STEPS, "");
    expect_one_line(run("./program work=1 fork deny=%d work=7 end wait", SYS_clone),
                    "writer thread");
    expect_incomplete("out.trc", "not recorded in full");
}

Test(sandboxes, new_namespaces)
{
    static const int flags[] = {CLONE_NEWUSER, CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET};
    skip_unless_it_works("unshare --user --mount --net true");
    for (size_t i = 0; i < 2 * COUNT_OF(flags); i++) {
        build(STEPS, i % 2 ? "link static" : "");
        expect_quiet(
            run("./program work=300000 unshare=%d work=300000 fork work=4 end wait", flags[i / 2]));
        expect_work(".", 600004);
        expect_files("out.N.trc out.trc");
    }
}

Test(sandboxes, new_user_namespace_under_a_filter_or_in_another_network)
{
    skip_unless_it_works("unshare --user true");
    build_both();
    expect_quiet(run("./program-plain deny=%d 'exec=exec ./program work=3 unshare=%d work=4'",
                     SYS_pidfd_getfd, CLONE_NEWUSER));
    expect_work("out.trc", 7);
    expect_quiet(run("unshare --map-root-user ./program work=3 unshare=%d unshare=%d work=5",
                     CLONE_NEWNET, CLONE_NEWUSER));
    expect_work("out.trc", 8);
}

Test(sandboxes, workers_in_the_chroot_of_a_user_namespace)
{
    const char *as_user = geteuid() == 0 ? "setpriv --reuid=99" : "";
    skip_unless_it_works(text("%s unshare --user true", as_user));
    build(STEPS, "link static");
    run_ok("mkdir jail && chmod 777 .");
    expect_quiet(
        run("%s ./program unshare=%d chroot=jail fork work=4 end wait", as_user, CLONE_NEWUSER));
    expect_work(".", 4);
}

Test(sandboxes, trace_stays_locked_in_a_new_namespace)
{
    skip_unless_it_works("unshare --user true");
    build(STEPS, "");
    struct process server =
        process_start(text("exec ./program work=5 unshare=%d pause", CLONE_NEWUSER));
    process_await_line(&server);
    expect(strcmp(member_string(report("out.trc"), "ended"), "running") == 0,
           "it seems to be over");
    run_ok(STAGE "/bin/trace-ctl stop out.trc");
    expect_quiet(process_finish(server));
}

Test(sandboxes, entering_namespaces)
{
    skip_unless_it_works("unshare --map-root-user --mount true");
    build(STEPS, "");
    struct process other = process_start("exec unshare --map-root-user --mount sh -c 'echo; cat'");
    process_await_line(&other);
    expect_quiet(run("./program work=5 setns=/proc/%d/ns/user setns=/proc/%d/ns/mnt work=300000",
                     other.pid, other.pid));
    expect_work("out.trc", 300005);
    expect_quiet(process_finish(other));
}

/* What fits untraced fits traced, with as much room left, and what does not fit still fails. */
Test(sandboxes, locked_memory)
{
    static const char *const cases[] = {"mlockall=4 work=3000000 malloc=1 malloc=3",
                                        "mlockall=9 work=3000000",
                                        "mlockall=0 work=3000000 drop malloc=3 malloc=9"};
    build_both();
    for (size_t i = 0; i < COUNT_OF(cases) - (geteuid() != 0); i++) {
        struct outcome plain = run_ok("./program-plain %s", cases[i]);
        struct outcome traced = run_ok("./program %s", cases[i]);
        expect(text_has(plain.out, i == 1 ? "mlockall: -1" : "mlockall: 0") && !*traced.err &&
                   strcmp(plain.out, traced.out) == 0,
               "untraced:\n%straced:\n%s%s", plain.out, traced.out, traced.err);
        expect_work("out.trc", 3000000);
    }
}

Test(sandboxes, death_tests_do_not_count_the_writer)
{
    run_ok("g++ -O1 -finstrument-functions " PROGRAMS "/servers/death_test.cc " LINK_TRACE
           " -lgtest_main -lgtest -pthread -o program");
    struct outcome outcome = run_ok("./program");
    expect(text_has(outcome.out, "[  PASSED  ] 1 test") && !*outcome.err, "it said:\n%s%s",
           outcome.out, outcome.err);
}
