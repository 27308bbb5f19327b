/* Stripped Windows programs, named by the maps that their linkers wrote. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(maps);

static void expect_named(const struct variant *variant, const char *flags)
{
    build_as(variant, "calls/paths.c", text("flags %s", flags));
    run_ok("rm -f program.pdb");
    expect_quiet(run_on(&wine_target, "", ""));
    expect(!report_row(report("out.trc"), "function", "leaf"), "it was not stripped");
    json_t *named = report("out.trc --symbols program.map");
    expect(report_total(named, "leaf", "calls") == 100 &&
               !text_has(report_warnings(named), "program.map"),
           "%s", json_text(named));
    struct outcome there = run_ok(WINE " " WINDOWS_STAGE "/bin/trace-analyze.exe --symbols .");
    expect(text_has(there.out, "leaf") && !text_has(there.err, "program.map"),
           "on Windows the report is %s%s", there.out, there.err);
}

Test(maps, of_gnu_ld_under_both_hooks)
{
    for (const struct variant *variant = wine_both_hooks; variant->name; variant++) {
        scratch_enter(variant->name);
        expect_named(variant, "-ffunction-sections -s -Wl,-Map=program.map");
    }
}

Test(maps, of_lld_in_both_layouts)
{
    expect_named(wine_pdb_build, "-s -Wl,-Map=program.map");
    expect_named(wine_pdb_build, "-s -Wl,-Xlink=-map:program.map");
    expect_named(wine_pdb_build, "-s -Wl,-Xlink=-map:program.map,-Xlink=-Brepro");
}
