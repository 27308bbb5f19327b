/* Someone empties or deletes the files while the program runs, or the file system can no longer
 * write their pages. The program lives, is told, and still gets the SIGBUS that is its own. */
#include "test/scenarios/harness/steps.h"

#include <signal.h>
#include <string.h>

SCENARIO_SUITE(harmed_files);

Test(harmed_files, live_file_is_emptied)
{
    static const char *const runs[] = {
        "./program",
        "./program block",
        "./program handle-bus",
        "./program block end-first-thread",
        "env --block-signal ./program",
        "TRACE_MODE=ring ./program",
        "TRACE_MODE=summary TRACE_TINY=count ./program",
    };
    for (size_t i = 0; i < 2 * COUNT_OF(runs); i++) {
        if (i % COUNT_OF(runs) == 0)
            build(STEPS, i ? "link static" : "");
        struct outcome outcome = run("rm -f out.*; %s work=300000 'sh=truncate -s %d out.trc.live' "
                                     "work=3000000",
                                     runs[i % COUNT_OF(runs)], i % 2 ? 20000 : 0);
        expect_one_line(outcome, "out.trc.live");
        expect_incomplete("out.trc", "emptied");
    }
}

Test(harmed_files, trace_is_emptied_or_deleted)
{
    build(STEPS, "");
    expect_one_line(run("./program work=1000 'sh=: > out.trc' work=3000000"),
                    "out.trc was emptied");
    expect_one_line(run("./program work=1000 'sh=rm out.trc' work=5"), "out.trc was deleted");
    struct outcome outcome =
        run_ok("./program work=1 'sh=: > out.trc' fork no-files work=1 end wait");
    expect(text_has(outcome.err, "too many open files"), "the child said: %s", outcome.err);
}

Test(harmed_files, programs_own_bus_errors)
{
    build(STEPS, "");
    expect(run("./program work=1 cause-bus").status == -SIGBUS, "it survived its fault");
    expect(run("./program 'sh=kill -BUS $PPID' sleep=20000").status == -SIGBUS, "it survived");
    struct outcome outcome = run("rm out.*; ./program handle-bus work=1 cause-bus");
    expect(outcome.status == SIGBUS && strcmp(outcome.out, "SIGBUS\n") == 0, "no handler ran");
    expect_quiet(run("rm out.*; ./program block work=1 await-bus"));
    expect_quiet(run("./program block end-first-thread work=1 await-bus"));
    expect(run("./program block-in-other-thread raise=%d", SIGBUS).status == -SIGBUS,
           "another thread's mask held it back");
    expect_quiet(run("rm out.*; ./program ignore-bus raise=%d 'exec=kill -BUS $$'", SIGBUS));
}

/* The copy shares the live file's blocks, so each page that changes needs a new one. */
static void fill_disk_after_reflink(const char *make_file_system)
{
    skip_unless_root();
    skip_unless_it_works(text("mkdir disk && truncate -s 320M image && %s image && "
                              "unshare --mount mount -o loop image disk",
                              make_file_system));
    build(STEPS, "");
    struct outcome outcome = run(
        "unshare --mount sh -c \"mount -o loop image disk && TRACE_OUT=disk/out.trc ./program "
        "work=3000000 'sh=sync -f disk; cp --reflink=always disk/out.trc.live disk/copy; "
        "fallocate -l \\$((\\$(stat -f -c \\\"%%a * %%S\\\" disk) - 9000000)) disk/filler; "
        "for n in 1 2 3; do cat /dev/zero > disk/\\$n; sync -f disk; done 2>&-' work=3000000\"");
    expect(outcome.status == 0 && text_has(outcome.err, "out.trc.live: no space"),
           "it ended with status %d: %s", outcome.status, outcome.err);
    run_ok("rm image");
}

Test(harmed_files, full_btrfs)
{
    fill_disk_after_reflink("mkfs.btrfs -q");
}

Test(harmed_files, full_xfs)
{
    fill_disk_after_reflink("mkfs.xfs -q");
}
