/* The files and pipes that the runtime writes on Windows. */
#include "test/scenarios/harness/scenario.h"

#include <stdlib.h>

SCENARIO_SUITE(files);

/* Every file has holes under Wine, so only its log shows what NTFS would have been asked. */
Test(files, a_flight_recorder_takes_disk_space_as_it_fills)
{
    build_as(wine_build, "windows/endings.c", "");
    const char *log = "WINEDEBUG=-all,trace+file";
    expect(!text_has(run_on(&wine_target, log, "terminate").err, "FSCTL_SET_SPARSE"),
           "a live file without a ring was made sparse");
    struct outcome outcome =
        run_on(&wine_target, text("%s TRACE_MODE=ring TRACE_RING_SIZE=1G", log), "terminate");
    expect(text_has(outcome.err, "FSCTL_SET_SPARSE"), "the ring's file was not made sparse");
    run_ok("test $(du -m out.trc.live | cut -f1) -lt 64");
    verify("out.trc", "path main 1\npath main;counted 123456\nended abrupt");
}

Test(files, the_wait_for_a_pipe_goes_by_the_clock)
{
    build_as(wine_build, "windows/coarse_sleep.c", "link plugins-only");
    struct outcome outcome = run_on(&wine_target, "TRACE_OUT=//./pipe/without-reader", "");
    expect_one_line(outcome, "without-reader");
    long sleeps = strtol(outcome.out, NULL, 10);
    expect(sleeps > 0 && sleeps < 5000 / 10, "it slept for %ld ticks", sleeps);
}
