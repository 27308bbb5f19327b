/* Values under the calling convention of Windows, from DWARF and from a PDB. */
#include "test/scenarios/harness/value_checks.h"

SCENARIO_SUITE(values);

Test(values, come_from_dwarf_and_from_a_pdb)
{
    const struct variant *variants[] = {wine_build, wine_pdb_build};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        scratch_enter(variants[i]->name);
        build_as(variants[i], "values/arguments.cc", "flags -g");
        expect_quiet(run_on(&wine_target, "TRACE_VALUES=" ARGUMENTS_WITH_VALUES, ""));
        expect_arguments();
        expect_results();
    }
}
