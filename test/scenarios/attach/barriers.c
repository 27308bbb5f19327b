/* Attaching across users, namespaces and sandboxes, and what is said where that cannot be done. */
#include "test/scenarios/harness/attaching.h"

#include <signal.h>
#include <stdlib.h>

SCENARIO_SUITE(attach_barriers);

/* The trace must come to the tool's folder, and nothing may stay in the process's. */
static void expect_trace_through(const char *command, bool is_child, const char *temporary)
{
    struct process server = server_start(command);
    pid_t pid =
        is_child ? (pid_t)strtol(run_ok("cat /proc/%d/task/*/children", server.pid).out, NULL, 10)
                 : server.pid;
    attach(pid, "");
    expect_threads(json_of(CTL " stacks %d", pid), "main;serve;read", 1, "program");
    server_step(&server, 4);
    detach(pid);
    expect_path_calls("out.trc", "main;serve;step", 4);
    if (temporary)
        await_success("test -z \"$(ls /proc/%d/root/%s)\"", pid, temporary);

    attach(pid, "-o last.trc");
    server_step(&server, 5);
    server_finish(server);
    await_success("test -f last.trc");
    expect_path_calls("last.trc", "main;serve;step", 5);
    run_ok("rm out.trc last.trc");
}

Test(attach_barriers, other_user)
{
    skip_unless_root();
    build_plain("confined.c", "");
    expect_trace_through("./program nobody", false, NULL);
}

Test(attach_barriers, other_namespaces)
{
    skip_unless_it_works("unshare --mount --pid --fork --mount-proc true");
    build_plain("confined.c", "");
    expect_trace_through("unshare --mount --pid --fork --mount-proc sh -c 'exec 3<program; "
                         "mount -t tmpfs -o ro none " TEST_BUILD_DIR "; "
                         "mount -t tmpfs -o noexec none /tmp; mount -t tmpfs none /mnt; "
                         "cat <&3 >/mnt/program; chmod +x /mnt/program; exec /mnt/program'",
                         true, "tmp");
}

Test(attach_barriers, empty_chroot)
{
    skip_unless_root();
    build_plain("confined.c", "");
    run_ok("mkdir -p jail/tmp");
    expect_trace_through("./program chroot", false, "tmp");
}

Test(attach_barriers, seccomp)
{
    skip_unless_root();
    skip_unless_it_works("grep -q '^Seccomp:.0' /proc/self/status");
    build_plain("confined.c", "");
    struct process server = server_start("./program no-files");
    expect_refusal(run(CTL " attach %d", server.pid), "seccomp filter that would kill it");
    server_finish(server);
    expect_trace_through("./program no-sockets", false, NULL);
}

Test(attach_barriers, refusals_name_cause_and_cure)
{
    build_plain("confined.c", "");
    struct process server = server_start("./program");
    kill(server.pid, SIGSTOP);
    await_success("grep -q stopped /proc/%d/status", server.pid);
    expect_refusal(run(CTL " attach %d", server.pid), "kill -CONT");
    kill(server.pid, SIGCONT);
    server_finish(server);
    expect_refusal(run(CTL " attach %d", server.pid), "does not exist");

    server = server_start("./program traced");
    expect_refusal(run(CTL " attach %d", server.pid), "is traced by process");
    server_finish(server);

    build_plain("confined.c", "-static");
    server = server_start("./program");
    expect_refusal(run(CTL " attach %d", server.pid), "linked statically");
    server_finish(server);
}

Test(attach_barriers, missing_rights)
{
    skip_unless_root();
    build_plain("confined.c", "");
    struct process server = server_start("./program nobody");
    const char *as = "setpriv --clear-groups --reuid %d --regid %d /dev/fd/3 attach %d 3<" CTL;
    expect_refusal(run(as, 1, 1, server.pid), "another user");
    expect_refusal(run(as, 65534, 65534, server.pid), "not dumpable");
    expect_refusal(run("setpriv --bounding-set -sys_ptrace " CTL " attach %d", server.pid),
                   "--cap-add SYS_PTRACE");
    server_finish(server);
}

/* The refusal here is for a capability. A stand-in for Yama's setting shows what it would say. */
Test(attach_barriers, yama)
{
    skip_unless_root();
    skip_unless_it_works("unshare --mount true");
    build_plain("confined.c", "");
    const char *as_nobody = "setpriv --clear-groups --reuid 65534 --regid 65534";
    struct process server = server_start(
        text("exec %s --inh-caps +kill --ambient-caps +kill /dev/fd/3 3<program", as_nobody));
    const char *const words[] = {"capabilities that you lack",
                                 "ptrace_scope is 1; run this with sudo", "ptrace_scope is 2",
                                 "until a reboot"};
    for (int scope = 0; scope < 4; scope++)
        expect_refusal(run("unshare --mount sh -c 'mount -t tmpfs none /proc/sys/kernel && cd "
                           "/proc/sys/kernel && "
                           "mkdir -m 755 yama && echo %d >yama/ptrace_scope && chmod a+r yama/* && "
                           "%s /dev/fd/3 attach %d' 3<" CTL,
                           scope, as_nobody, server.pid),
                       words[scope]);
    server_finish(server);
}
