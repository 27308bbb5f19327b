/* What a program says about itself: zones, labels and the names of threads. */
#include <string.h>

#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(context);

CONTROL_FLOW(context, zones, "context/zones.c")

static void expect_leaves(const char *selection, long long calls)
{
    long long found = report_total(report("out.trc %s", selection), "leaf", "calls");
    expect(found == calls, "%s: %lld calls, not %lld", selection, found, calls);
}

Test(context, labels_and_names_hold_in_every_mode_and_after_a_kill)
{
    build("context/labels.c", "");
    const char *settings[] = {"TRACE_MODE=events", "TRACE_MODE=summary", "TRACE_MODE=ring",
                              "TRACE_PAUSED=1", "TRACE_PAUSED=dormant"};
    for (size_t i = 0; i < 2 * COUNT_OF(settings); i++) {
        run("%s ./program %s", settings[i / 2], i % 2 ? "kill" : "");
        expect_leaves("", 11113);
        expect_leaves("--label type=buy", 11);
        expect_leaves("--label type=sell", 100);
        expect_leaves("--label type=last", 2);
        expect_leaves("--label desk=bonds", 1110);
        expect_leaves("--label desk=bonds --label type=buy", 10);
        expect(
            text_has(json_text(report("out.trc --by-thread")), "a name of more than fifteen bytes"),
            "%s: the thread has lost its name", settings[i / 2]);
    }
}

Test(context, too_many_labels_are_marked_and_lose_no_call)
{
    build("context/labels.c", "");
    expect_quiet(run("./program flood"));
    expect_leaves("", 11113 + 100100);
    expect_leaves("--label id=99995", 1);
    expect_leaves("--label 'id=(more values)'", 104 + 2);
    expect(text_has(report_warnings(report("out.trc")), "100,000"), "the limit went unsaid");
}

Test(context, a_handler_does_not_undo_a_label)
{
    build("context/in_handler.c", "");
    expect_quiet(run("./program"));
    const json_t *buying = report("out.trc --label type=buy");
    const json_t *selling = report("out.trc --label type=sell");
    expect(report_total(buying, "buy", "calls") > 0 && report_total(buying, "sell", "calls") == 0 &&
               report_total(selling, "buy", "calls") == 0,
           "%s\n%s", json_text(buying), json_text(selling));
}

Test(context, zones_in_a_pause_block_no_signals)
{
    build("context/paused_zones.c", "");
    expect_quiet(run("TRACE_PAUSED=1 ./program"));
}

Test(context, a_child_keeps_names_and_warnings_and_numbers_its_own_snapshots)
{
    build("context/inherited.c", "");
    expect_quiet(run("./program"));
    require(file_count("out.*.snapshot-1.trc") == 2, "each process should have a first snapshot");
    const json_t *child = report("out.*.*.snapshot-1.trc --by-thread");
    expect(text_has(json_text(child), "a name of more than fifteen bytes") &&
               text_has(report_warnings(child), "labels are cut") &&
               text_has(report_warnings(child), "zones are cut"),
           "%s", json_text(child));
    char zone[1024] = "";
    memset(zone, 'x', sizeof zone - 1);
    expect(report_total(report("out.trc"), zone, "calls") == 1, "a character was cut in two");
}
