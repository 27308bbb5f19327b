/* Traces that released versions wrote must go on opening. test/samples/README.md describes them. */
#include "core/base/array.h"
#include "test/support/reader_support.h"

Test(sample, version_2_with_threads)
{
    struct profile *profile = load_name(TEST_SOURCE_DIR "/test/samples/version2-threads.trc");
    cr_expect(profile->complete && profile->ended == ENDED_EXIT && profile->warning_count == 0);
    cr_expect_str_eq(profile->processes[0].program, "/tmp/sample/app");
    expect_u64(profile->thread_count, 2);
    expect_u64(profile->path_count, 7);
    expect_u64(path_named(profile, "main/sum_of_squares")->calls, 3);
    expect_u64(path_named(profile, "main/sum_of_squares/square")->calls, 300);
    expect_u64(path_named(profile, "worker/sum_of_squares/square")->calls, 100);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 10686388);
    expect_u64(path_named(profile, "worker/nap")->exclusive.waiting_ns, 2065471);
    profile_destroy(profile);
}

Test(sample, version_2_with_its_live_file)
{
    struct profile *profile = load_name(TEST_SOURCE_DIR "/test/samples/version2-killed.trc");
    cr_expect(profile->complete && profile->ended == ENDED_ABRUPT && profile->warning_count == 0);
    expect_u64(profile->processes[0].recovered_events, 102);
    expect_u64(path_named(profile, "main/sum_of_squares")->calls, 2);
    expect_u64(path_named(profile, "main/sum_of_squares/square")->calls, 100);
    expect_u64(path_named(profile, "main")->inclusive.raw_ns, 100150994);
    profile_destroy(profile);
}

Test(sample, version_2_in_each_mode)
{
    static const struct {
        const char *name;
        uint64_t runs, main_ns, square_ns;
    } samples[] = {
        {TEST_SOURCE_DIR "/test/samples/version2.trc", 1, 1300239029, 1092},
        {TEST_SOURCE_DIR "/test/samples/version2-summary.trc", 1, 1300257068, 952},
        {TEST_SOURCE_DIR "/test/samples/version2-ring.trc", 1, 1300247025, 1131},
        {TEST_SOURCE_DIR "/test/samples/version2-combined.trc", 2, 2600486054, 2223},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct profile *profile = load_name(samples[i].name);
        cr_expect(profile->complete && profile->warning_count == 0, "%s", samples[i].name);
        expect_u64(path_named(profile, "main")->inclusive.raw_ns, samples[i].main_ns);
        expect_u64(path_named(profile, "main/zone/sum_of_squares/square")->inclusive.raw_ns,
                   samples[i].square_ns);
        profile_destroy(profile);

        profile = load_with(&samples[i].name, 1,
                            (struct profile_options){.durations = true, .labels_apart = true});
        const struct profile_path *paths[] = {
            labelled_path(profile, "first", "main/sum_of_squares/square"),
            labelled_path(profile, "second", "main/zone/sum_of_squares/square")};
        for (size_t k = 0; k < 2; k++) {
            expect_u64(paths[k]->calls, 50 * samples[i].runs);
            expect_u64(histogram_count(&paths[k]->durations), 50 * samples[i].runs);
        }
        profile_destroy(profile);
    }
}

Test(sample, version_2_from_windows)
{
    struct profile *profile = load_name(TEST_SOURCE_DIR "/test/samples/version2-windows.trc");
    cr_expect(profile->complete);
    cr_expect_str_eq(profile->modules[0].path, "C:/My App/squares.exe");
    expect_u64(profile->modules[0].build_id.bytes, 20);
    expect_u64(path_named(profile, "main/sum_of_squares/square")->calls, 150);
    profile_destroy(profile);
}

Test(sample, version_3_with_fused_calls_in_its_live_file)
{
    struct profile *profile = load_name(TEST_SOURCE_DIR "/test/samples/version3-killed.trc");
    cr_expect(profile->complete && profile->ended == ENDED_ABRUPT);
    cr_expect_gt(profile->processes[0].recovered_events, 0);
    const struct profile_path *square = path_named(profile, "main/sum_of_squares/square");
    expect_u64(square->calls, 2001);
    cr_expect_gt(square->untimed_calls, 500);
    expect_u64(path_named(profile, "main/sum_of_squares/square/multiply")->calls, 2001);
    cr_expect_geq(path_named(profile, "main/sum_of_squares/square")->inclusive.raw_ns, 20000000);
    profile_destroy(profile);
}
