/* The trace cannot be written, or not all of it. The program runs on, and stderr gets one line. */
#include "test/scenarios/harness/steps.h"

#include <string.h>
#include <unistd.h>

SCENARIO_SUITE(write_failures);

static void expect_unharmed(struct outcome outcome)
{
    expect_one_line(outcome, "trace");
    expect(strcmp(outcome.out, "done\n") == 0, "the program printed \"%s\"", outcome.out);
}

static void write_to(const char *path)
{
    build("output/incompressible.c", "");
    struct outcome outcome = run("TRACE_OUT=%s ./program", path);
    expect_unharmed(outcome);
    expect(text_has(outcome.err, path), "the message does not name %s: %s", path, outcome.err);
}

Test(write_failures, missing_folder)
{
    write_to("absent/out.trc");
}

Test(write_failures, folder_is_a_file)
{
    write_to("program.o/out.trc");
}

Test(write_failures, full_device)
{
    write_to("/dev/full");
}

Test(write_failures, reader_of_the_pipe_quits)
{
    run_ok("mkfifo pipe");
    struct process reader = process_start("exec head -c 100000 pipe > copy.trc");
    write_to("pipe");
    expect_quiet(process_finish(reader));
    expect_incomplete("copy.trc", "");
}

Test(write_failures, file_size_limit)
{
    static const int limits_kib[] = {0, 16, 300, 2500};
    build("output/incompressible.c", "");
    for (size_t i = 0; i < COUNT_OF(limits_kib); i++) {
        scratch_enter(text("%d-KiB", limits_kib[i]));
        expect_unharmed(run("ulimit -f %d && exec ../program", limits_kib[i]));
        if (limits_kib[i] > 0)
            expect_incomplete("out.trc", "");
    }
}

/* The mount lives in a namespace of the command's own, so it cannot outlast the test. */
static struct outcome on_small_disk(const char *options, const char *command)
{
    return run("mkdir disk && unshare --mount %s sh -c 'mount -t tmpfs -o %s none disk && %s'",
               geteuid() == 0 ? "" : "--map-root-user", options, command);
}

static void skip_unless_mounting_works(void)
{
    struct outcome outcome = on_small_disk("size=4k", "true");
    if (outcome.status != 0)
        skip(text("a tmpfs cannot be mounted: %s", outcome.err));
}

#define RUN_ON_DISK "TRACE_OUT=disk/out.trc ../program"

Test(write_failures, disk_fills_up)
{
    static const int sizes_kib[] = {64, 600, 2800};
    skip_unless_mounting_works();
    build("output/incompressible.c", "");
    for (size_t i = 0; i < COUNT_OF(sizes_kib); i++) {
        scratch_enter(text("%d-KiB", sizes_kib[i]));
        expect_unharmed(
            on_small_disk(text("size=%dk", sizes_kib[i]), RUN_ON_DISK " && cp disk/* ."));
        expect_incomplete("out.trc", "disk/out.trc: no space left");
    }
}

Test(write_failures, disk_is_full_or_read_only)
{
    skip_unless_mounting_works();
    build("output/incompressible.c", "");
    scratch_enter("full");
    expect_unharmed(on_small_disk("size=64k", "fallocate -l 64k disk/filler && " RUN_ON_DISK));
    scratch_enter("read-only");
    expect_unharmed(on_small_disk("ro", RUN_ON_DISK));
}
