/* Labels, zones and threads' names that only the live file of a killed process has. */
#include <string.h>

#include "core/format/slot.h"
#include "test/support/crashed_trace.h"

/* The trace leaves thread 1 under "buy". The rings have a call under that, one under "sell", which
 * only the live file names, and on thread 2 a zone that the trace knows and one that it does not.
 */
static void crash_with_texts(struct crash *crash)
{
    struct trace_builder *builder = crash_start(crash);
    uint32_t known = builder_zone(builder, "known");
    builder_use_labels(builder, builder_labels(builder, (const char *[]){"type", "buy", NULL}));
    builder_enter(builder, MAIN);
    builder_flush(builder);
    builder_call(builder, WORK, 10);
    builder_use_labels(builder, 2);
    builder_call(builder, WORK, 20);
    builder_thread(builder, 2);
    builder_call(builder, known, 3);
    builder_call(builder, known, 4);
    crash_snapshot(crash);
    crash->live.rings[1][1] = slot_timed(SLOT_ZONE_BIT | 1, BUILDER_START_TICKS);
    crash->live.rings[1][3] = slot_timed(SLOT_ZONE_BIT | 2, BUILDER_START_TICKS + 3);
    crash_put_text(crash, 0, 1, FUNCTION_ZONE, span_of_text("known"));
    crash_put_text(crash, 1, 2, FUNCTION_ZONE, span_of_text("new"));
    crash_put_text(crash, 2, 2, 0, (struct span){"type\0sell", 10});
}

Test(live, a_crash_keeps_labels_zones_and_given_names)
{
    struct crash crash;
    crash_with_texts(&crash);
    strcpy(crash.live.threads[1].name, "short");
    strcpy(crash.live.threads[1].given_name, "a name of more than sixteen letters");
    crash_save(&crash, sizeof crash.live);
    for (int durations = 0; durations < 2; durations++) {
        struct profile *profile =
            load_with(&crash.trace_path, 1,
                      (struct profile_options){.durations = durations, .labels_apart = true});
        cr_expect(profile->complete && profile->warning_count == 0);
        expect_u64(labelled_path(profile, "buy", "main/work")->inclusive.raw_ns, 10);
        expect_u64(labelled_path(profile, "sell", "main/work")->inclusive.raw_ns, 20);
        expect_u64(path_named(profile, "known")->inclusive.raw_ns, 3);
        expect_u64(path_named(profile, "new")->inclusive.raw_ns, 4);
        expect_u64(profile->function_count, 4);
        cr_expect_str_eq(profile->threads[1].name, "a name of more than sixteen letters");
        profile_destroy(profile);
    }
    crash_deinit(&crash);
}

Test(live, any_flip_in_the_texts_keeps_the_calls)
{
    struct crash crash;
    crash_with_texts(&crash);
    uint8_t *bytes = (uint8_t *)&crash.live + offsetof(struct live_image, texts);
    uint64_t state = 1;
    for (size_t i = 0; i < sizeof crash.live.texts; i++) {
        uint8_t bit = (uint8_t)(1 << random_below(&state, 8));
        bytes[i] ^= bit;
        crash_save(&crash, sizeof crash.live);
        bytes[i] ^= bit;
        struct profile *profile = load_name(crash.trace_path);
        cr_assert_eq(profile->processes[0].totals.calls, 5, "byte %zu", i);
        profile_destroy(profile);
    }
    crash_deinit(&crash);
}
