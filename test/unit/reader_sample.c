/* Traces that released versions wrote must go on opening. test/samples/README.md describes them. */
#include "test/unit/reader_support.h"

Test(sample, version_1)
{
    struct profile *profile = load_name(TEST_SOURCE_DIR "/test/samples/version1.trc");
    cr_expect(profile->complete && profile->ended == ENDED_EXIT && profile->warning_count == 0);
    cr_expect_str_eq(profile->processes[0].program, "/opt/sample/app");
    expect_u64(profile->thread_count, 2);
    expect_u64(profile->path_count, 7);
    expect_u64(path_named(profile, "main/sum_of_squares")->calls, 3);
    expect_u64(path_named(profile, "main/sum_of_squares/square")->calls, 300);
    expect_u64(path_named(profile, "worker/sum_of_squares/square")->calls, 100);
    expect_u64(path_named(profile, "main")->inclusive_ns, 2397900);
    expect_u64(path_named(profile, "worker/nap")->waiting_ns, 2051422);
    profile_destroy(profile);
}

Test(sample, version_1_with_its_live_file)
{
    struct profile *profile = load_name(TEST_SOURCE_DIR "/test/samples/version1-killed.trc");
    cr_expect(profile->complete && profile->ended == ENDED_ABRUPT && profile->warning_count == 0);
    expect_u64(profile->processes[0].recovered_events, 102);
    expect_u64(path_named(profile, "main/sum_of_squares")->calls, 2);
    expect_u64(path_named(profile, "main/sum_of_squares/square")->calls, 100);
    expect_u64(path_named(profile, "main")->inclusive_ns, 103639215);
    profile_destroy(profile);
}
