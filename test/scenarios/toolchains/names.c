/* Functions whose address or symbol does not plainly give their name. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

SCENARIO_SUITE(names);

#define CLONES "names/target_clones.c"
#define CLONE_CALLS "calls scale 7\ncalls hidden 3\ncalls exported 3"

SCENARIO(names, target_clones, CLONES, every_hook)
SCENARIO(names, an_ifunc_and_its_resolver, "names/ifunc.c", one_build)

static long long line_of(const json_t *document, const char *function)
{
    const json_t *row = report_row(document, "function", function);
    expect(row && !*report_warnings(document), "%s", json_text(document));
    return member_integer(row, "line");
}

Test(names, target_clones_with_each_linker)
{
    static const char *const flags[] = {
        "program-flags -fno-pie -no-pie",
        "flags -fcf-protection -Wl,-z,ibtplt",
        "flags -fuse-ld=gold",
        "flags -fuse-ld=lld",
        "flags -fuse-ld=mold",
        "flags -fuse-ld=mold\nprogram-flags -fno-pie -no-pie",
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        build(CLONES, flags[i]);
        expect_quiet(run("./program"));
        verify("out.trc", CLONE_CALLS);
        json_t *document = report("out.trc");
        expect(line_of(document, "scale") == 29 && line_of(document, "hidden") == 14, "%s: %s",
               flags[i], json_text(document));
    }
}

Test(names, target_clones_when_filtered_killed_or_stripped)
{
    build(CLONES, "");
    expect_quiet(run("TRACE_EXCLUDE='scale;hidden' ./program"));
    verify("out.trc", "calls scale 0\ncalls hidden 0\ncalls exported 3");
    run("./program kill");
    json_t *killed = report("out.trc");
    expect(report_total(killed, "scale", "calls") == 7 &&
               report_total(killed, "hidden", "calls") == 3,
           "%s", json_text(killed));
    run_ok(
        "mkdir whole && cp program libplugin1.so whole && strip program libplugin1.so && rm out.*");
    expect_quiet(run("./program"));
    json_t *named = report("out.trc --symbols whole");
    expect(line_of(named, "scale") == 29 && line_of(named, "hidden") == 14, "%s", json_text(named));
}

static void expect_captured(const char *name, const struct variant *variants)
{
    struct program program = program_load(name, "");
    for (; variants->name; variants++)
        scenario_run(&program, variants);
}

Test(names, versions_in_captures)
{
    expect_captured("names/versions.cc", both_compilers);
}

Test(names, of_other_compilers_in_captures)
{
    expect_captured("names/foreign.c", one_build);
}

#define FORTRAN "gfortran -finstrument-functions -Wl,--build-id "
#define PLATE PROGRAMS "/names/plate.f90 in_c.o "

static void build_fortran(const char *flags)
{
    run_ok("echo 'void in_c_(void) {}' | gcc -g -fPIC -finstrument-functions -c -x c - -o in_c.o");
    run_ok(FORTRAN "%s " PLATE LINK_TRACE " -o program", flags);
}

static const char FORTRAN_PATHS[] = "path heat 1\n"
                                    "path heat;plate::relax 1\n"
                                    "path heat;plate::relax;plate::relax::inner 1\n"
                                    "path heat;plate::far 1\n"
                                    "path heat;plate::far;plate::edge::helper 1\n"
                                    "path heat;solve_all 1\n"
                                    "path heat;solve_all;in_c_ 1\n"
                                    "path heat;heat::inner 1";

Test(names, fortran)
{
    static const char *const flags[] = {"-O0 -g", "-O2 -g -gdwarf64", "-O2 -gdwarf-4",
                                        "-O2 -g -flto"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        build_fortran(flags[i]);
        expect_quiet(run("./program"));
        verify("out.trc", FORTRAN_PATHS);
    }
}

Test(names, fortran_in_a_library)
{
    build_fortran("-O2 -g -shared -fPIC");
    run_ok("mv program libplate.so && gfortran -L. -lplate -Wl,-rpath,'$ORIGIN' -o program");
    expect_quiet(run("./program"));
    verify("out.trc", FORTRAN_PATHS);
}

Test(names, fortran_filters_take_names_and_symbols)
{
    build_fortran("-O2 -g");
    expect_quiet(run("TRACE_EXCLUDE='heat;plate::relax::*;solve_all_;__plate_MOD_far' ./program"));
    verify("out.trc", "only main;plate::relax;plate::edge::helper;in_c_;heat::inner\n"
                      "calls plate::relax 1\ncalls heat::inner 1");
}

Test(names, fortran_without_debug_information_compares_with_a_build_that_has_it)
{
    build_fortran("-O2");
    expect_quiet(run("./program"));
    verify("out.trc", "calls MAIN__ 1\ncalls solve_all_ 1\ncalls inner 2\ncalls plate::relax 1");
    /* Earlier releases saved each symbol as the name. */
    run_ok(ANALYZE " out.trc --exclude inner --format csv | "
                   "sed s/plate::relax/__plate_MOD_relax/ >base.csv");
    build_fortran("-O2 -g");
    expect_quiet(run("./program"));
    const char *diff =
        run_ok(ANALYZE " out.trc --exclude '*inner' --diff base.csv --format csv").out;
    expect(strstr(diff, "heat") && !strstr(diff, "added") && !strstr(diff, "removed"), "%s", diff);
}
