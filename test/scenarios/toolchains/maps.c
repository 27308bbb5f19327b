/* Stripped programs, named by the maps that their linkers wrote. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(maps);

Test(maps, name_a_stripped_program_under_every_hook)
{
    static const char *const linkers[] = {"-ffunction-sections -fcf-protection",
                                          "-fuse-ld=lld -Wno-unused-command-line-argument",
                                          "-fuse-ld=mold -Wno-unused-command-line-argument"};
    for (const struct variant *variant = every_hook; variant->name; variant++) {
        scratch_enter(variant->name);
        for (size_t i = 0; i < COUNT_OF(linkers); i++) {
            build_as(variant, "calls/paths.c",
                     text("flags %s -s -Wl,-Map=program.map", linkers[i]));
            expect_quiet(run_on(variant->target, "", ""));
            expect(!report_row(report("out.trc"), "function", "leaf"), "it was not stripped");
            json_t *named = report("out.trc --symbols program.map");
            expect(report_total(named, "leaf", "calls") == 100 && !*report_warnings(named), "%s",
                   json_text(named));
        }
    }
}
