/* Values under the calling convention of Windows, from DWARF and from a PDB. */
#include "test/scenarios/harness/value_checks.h"

SCENARIO_SUITE(values);

/* Clang does not find MinGW's by itself. */
#define CXX_HEADERS "$(dirname $(x86_64-w64-mingw32-gcc -print-libgcc-file-name))/include/c++"

Test(values, come_from_dwarf_and_from_a_pdb)
{
    /* GCC's C++ library lacks copies of the functions that Clang has to inline. */
    struct variant with_pdb = *wine_pdb_build;
    with_pdb.hooks = "-finstrument-functions-after-inlining";
    const struct variant variants[] = {*wine_build, with_pdb};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        scratch_enter(variants[i].name);
        build_as(&variants[i], "values/arguments.cc",
                 "flags -g -O0 -I" CXX_HEADERS " -I" CXX_HEADERS "/x86_64-w64-mingw32");
        expect_quiet(run_on(&wine_target, "TRACE_VALUES=" ARGUMENTS_WITH_VALUES, ""));
        expect_arguments();
        expect_results();
    }
}

Test(values, allocations_locks_and_io_are_watched)
{
    build_as(wine_build, "values/allocations.cc", "");
    expect_quiet(run_on(&wine_target, "TRACE_WATCH=allocations,locks,io", ""));
    expect_allocations("out.trc");

    build_as(wine_build, "values/io.c", "");
    expect_quiet(run_on(&wine_target, "TRACE_WATCH=io", ""));
    expect_files_read_and_written(report("out.trc --io"));

    build_as(wine_build, "windows/locks.c", "");
    expect_quiet(run_on(&wine_target, "TRACE_WATCH=locks", ""));
    const json_t *locks = report("out.trc --locks");
    expect_row(locks, "wait_for_section", "{'lock': 'section', 'holder': 'hold_both'}");
    expect_row(locks, "wait_for_slim", "{'lock': 'slim', 'holder': 'hold_both'}");
}
