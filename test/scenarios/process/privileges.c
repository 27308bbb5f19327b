/* Programs that start as root and give things up: the writer follows, and nothing goes unrecorded.
 */
#include "test/scenarios/harness/steps.h"

#include <string.h>
#include <sys/syscall.h>

SCENARIO_SUITE(privileges);

#define WITHOUT_PROC "unshare --mount sh -c 'mount -t tmpfs none /proc && exec \"$@\"' - "

/* Another user must be able to load the runtime, wherever the build folder is. */
static void build_server(void)
{
    skip_unless_root();
    build(STEPS, "link static");
    run_ok("chmod 755 . && mkdir -p jail/inner");
}

static const char *privileges_of(pid_t pid, const char *thread_name, const char *fields)
{
    return run_ok("for task in /proc/%d/task/*; do grep -q '^State:.Z' $task/status && continue; "
                  "grep -qx %s $task/comm || continue; grep -E '^(%s):' $task/status; "
                  "stat -L -c 'root %%d:%%i' $task/root; break; done",
                  pid, thread_name, fields)
        .out;
}

#define IDS "Uid|Gid|Groups|CapInh|CapPrm|CapEff|CapAmb"

static void expect_writer_to_follow(const char *launcher, const char *steps, const char *fields)
{
    struct process server =
        process_start(text("exec %s./program work=5 %s pause", launcher, steps));
    process_await_line(&server);
    const char *wanted = privileges_of(server.pid, "program", fields), *found = "";
    for (int looks = 0; looks < 500 && strcmp(found, wanted) != 0; looks++)
        found = privileges_of(server.pid, "trace-writer", fields);
    expect(*wanted && strcmp(found, wanted) == 0, "after %s the writer has\n%sand not\n%s", steps,
           found, wanted);
    const char *folders =
        run_ok("for file in $(dirname $(grep -lx trace-writer "
               "/proc/%d/task/*/comm))/fd/*; do test ! -d $file || readlink $file; done",
               server.pid)
            .out;
    expect(!*folders || !text_has(steps, "drop"), "the writer holds a folder: %s", folders);
    expect_quiet(process_finish(server));
    expect_work("out.trc", 5);
    expect_files("jail out.trc");
}

Test(privileges, writer_follows_each_kind)
{
    static const char *const kinds[] = {
        "drop",
        "raw-drop",
        "seteuid=99",
        "seteuid=99 sleep=120 seteuid=0 drop",
        "setgid",
        "setgroups",
        "capset=0x400",
        "keepcaps drop capset=0x400",
        "chroot=jail",
        "chroot=jail sleep=120 chroot=inner drop",
        "unshare=0x20000 chroot=jail drop",
    };
    build_server();
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        expect_writer_to_follow("", kinds[i], IDS);
    expect_writer_to_follow("", "bound", "CapBnd|NoNewPrivs");
}

Test(privileges, after_the_first_thread_has_ended)
{
    build_server();
    expect_writer_to_follow("", "end-first-thread sleep=120 chroot=jail raw-drop", IDS);
}

/* Before Linux 6.13 the new ids cannot be learnt, and the writer takes an unassigned one. */
Test(privileges, without_proc)
{
    build_server();
    skip_unless_it_works(WITHOUT_PROC "true");
    const char *launcher = "setpriv --groups=5 " WITHOUT_PROC;
    bool tells_ids = run("printf '6.13\\n%%s\\n' $(uname -r) | sort -CV").status == 0;
    const char *fields = tells_ids ? IDS : "Groups|CapPrm";
    expect_writer_to_follow(launcher, "chroot=jail drop", fields);
    expect_writer_to_follow(launcher, "end-first-thread sleep=120 raw-drop", fields);
}

Test(privileges, among_many_threads)
{
    build_server();
    expect_writer_to_follow("", "crowd=300 sleep=300 raw-drop", IDS);
}

static void expect_workers(const char *steps, const char *mode)
{
    expect_quiet(run("TRACE_MODE=%s ./program work=1 %s fork work=1000 end fork work=1000 end wait",
                     mode, steps));
    expect_work(".", 2001);
    expect_files("jail out.N.trc out.N.trc out.trc");
    expect(!*run_ok("find jail -type f").out, "a file was made inside the chroot");
}

Test(privileges, workers_are_recorded)
{
    build_server();
    run_ok("mkdir -p \"jail$PWD\"");
    expect_workers("drop", "events");
    expect_workers("drop sleep=120", "summary");
    expect_workers("chroot=jail", "events");
    expect_workers("chroot=jail sleep=120 drop", "ring");
}

Test(privileges, workers_that_drop_root_themselves)
{
    build_server();
    expect_quiet(
        run("./program fork chroot=jail drop work=7 end fork work=1 drop work=7 end wait"));
    expect_work(".", 15);
    expect_files("jail out.N.trc out.N.trc out.trc");
}

Test(privileges, workers_of_a_daemon_whose_first_process_is_gone)
{
    build_server();
    expect_quiet(run("./program work=1 daemon drop outlive fork work=20 end wait"));
    expect_work(".", 21);
}

Test(privileges, programs_started_after_dropping_root)
{
    build_server();
    expect_quiet(run("./program drop 'sh=./program work=3 fork work=4 end wait' "
                     "'exec=exec ./program work=10'"));
    expect_work(".", 17);
}

Test(privileges, snapshots_after_dropping_root)
{
    build_server();
    struct process server =
        process_start("TRACE_MODE=ring exec ./program chroot=jail drop work=500 "
                      "fork work=7 snapshot end wait pause");
    process_await_line(&server);
    run_ok(STAGE "/bin/trace-ctl snapshot %d -o now.trc", server.pid);
    expect_quiet(process_finish(server));
    expect_work("now.trc", 500);
    expect_work("out.*.snapshot-1.trc", 7);
}

Test(privileges, keeper_is_no_child_of_a_program_that_adopts_orphans)
{
    build_server();
    skip_unless_it_works("unshare --pid --fork true");
    expect_quiet(run("unshare --pid --fork ./program drop fork work=9 end wait"));
    expect_work(".", 9);
}

static const char *keeper_of_this_folder(void)
{
    return run_ok("for pid in $(grep -lx trace-keeper /proc/[0-9]*/comm | cut -d/ -f3); do "
                  "readlink /proc/$pid/fd/* | grep -qx \"$PWD\" && echo -n $pid; done 2>&-; true")
        .out;
}

Test(privileges, keeper_is_small_and_lasts_only_while_it_is_needed)
{
    build_server();
    struct process server = process_start("exec ./program work=5 sleep=120 pause");
    process_await_line(&server);
    expect(!*keeper_of_this_folder(), "a program that keeps root and has no child has a keeper");
    expect_quiet(process_finish(server));

    server = process_start("exec ./program malloc=100 drop fork end wait pause");
    process_await_line(&server);
    const char *keeper = keeper_of_this_folder();
    require(*keeper, "there is no keeper");
    expect(run("awk '/^VmSize/ { exit $2 > 20000 }' /proc/%s/status", keeper).status == 0,
           "the keeper has a copy of the program's memory");
    process_finish(server);
    for (int looks = 0; looks < 2000 && *keeper_of_this_folder(); looks++)
        continue;
    expect(!*keeper_of_this_folder(), "the keeper outlives the run");
}

/* It poses as a member of the run, with the id that anyone can read in /proc. */
Test(privileges, keeper_serves_no_stranger)
{
    build_server();
    struct process server = process_start("exec ./program drop fork end wait pause");
    process_await_line(&server);
    expect_one_line(run("prlimit --locks=$(awk '/file locks/ { print $4 }' /proc/%d/limits): "
                        "setsid -w setpriv --reuid=99 ./program work=3",
                        server.pid),
                    "permission denied");
    expect_quiet(process_finish(server));
    expect(report_total(report("."), "work", "calls") == 0, "the stranger got a trace");
}

Test(privileges, programs_that_a_shell_starts_as_another_user)
{
    skip_unless_root();
    build(STEPS, "link static");
    run_ok("chmod 755 . && mv program program-static");
    build(STEPS, "");
    expect_quiet(run("./program work=1 'sh=setpriv --reuid=99 ./program-static work=10'"));
    expect_work(".", 11);
    expect_quiet(run("mkfifo pipe && ./program drop 'sh=(sleep 0.1; ./program-static "
                     "work=7; echo >&3) &' 'sh=read line <&3' 3<>pipe"));
    expect_work(".", 7);
}

Test(privileges, supervisor_sees_no_keeper)
{
    build_server();
    expect_quiet(run("./program adopt fork 'exec=exec ./program fork work=3 end wait' end "
                     "fork 'exec=exec ./program fork work=3 end wait' end children=2"));
    expect_work(".", 6);
}

Test(privileges, program_cannot_use_the_writers_rights)
{
    build_server();
    run_ok("mkdir -m 700 private && echo keep | tee private/file > out.1.snapshot-1.trc");
    expect_quiet(run("./program drop snapshot=private/file snapshot=out.1.snapshot-1.trc"));
    expect(strcmp(run_ok("cat private/file out.1.snapshot-1.trc").out, "keep\nkeep\n") == 0,
           "a file of root's was replaced");
}

Test(privileges, filter_before_the_keeper_starts)
{
    build_server();
    expect_quiet(run("./program deny=%d drop fork work=4 end wait", SYS_ptrace));
    expect_work(".", 4);
}

Test(privileges, filter_that_hides_a_later_change)
{
    build_server();
    struct process server =
        process_start(text("exec ./program deny=%d,%d drop work=5 pause", SYS_pread64, SYS_capget));
    process_await_line(&server);
    expect(run("grep -E '^(Uid:.0|CapPrm:.*[1-9a-f])' /proc/%d/task/*/status", server.pid).status ==
               1,
           "a thread is still root");
    expect_quiet(process_finish(server));
    expect_work("out.trc", 5);
}
