/* Every way to give the linker -ltrace. None may bind the C library's empty hooks. */
#include "test/scenarios/harness/scenario.h"

#include <string.h>

SCENARIO_SUITE(linking);

static bool toolchain_supports(const char *cc, const char *linker, const char *link, bool lto)
{
    if (strcmp(linker, "gold") == 0 && strcmp(link, "static-pie") == 0)
        return false;
    return !(lto && strcmp(cc, "gcc") == 0 && strcmp(linker, "lld") == 0);
}

static void link_every_way(const char *link, const char *flags)
{
    static const char *const linkers[] = {"bfd", "gold", "lld"};
    for (const struct variant *compiler = both_compilers; compiler->name; compiler++) {
        for (size_t i = 0; i < COUNT_OF(linkers); i++) {
            if (!toolchain_supports(compiler->cc, linkers[i], link, text_has(flags, "-flto")))
                continue;
            struct variant variant = *compiler;
            variant.name = text("%s-%s", compiler->cc, linkers[i]);
            struct program program =
                program_load("linking/threaded.c",
                             text("link %s\nflags -fuse-ld=%s %s", link, linkers[i], flags));
            scenario_run(&program, &variant);
        }
    }
}

#define LINKING(test, link, flags)                                                                 \
    Test(linking, test)                                                                            \
    {                                                                                              \
        link_every_way(link, flags);                                                               \
    }

LINKING(last, "", "")
LINKING(first, "first", "")
LINKING(twice, "twice", "")
LINKING(first_as_needed, "first", "-Wl,--as-needed")
LINKING(unused_sections_dropped, "", "-ffunction-sections -Wl,--gc-sections")
LINKING(without_pie, "", "-fno-pie -no-pie")
LINKING(last_with_lto, "", "-flto")
LINKING(first_with_lto, "first", "-flto")
LINKING(static_first, "static", "")
LINKING(static_twice, "twice", "-static")
LINKING(static_with_lto, "static", "-flto")
LINKING(static_pie, "static-pie", "-fPIE")

SCENARIO(linking, own_zstd_names, "linking/own_zstd.c", both_compilers)
SCENARIO(linking, real_zstd, "linking/real_zstd.c", one_build)

Test(linking, own_zstd_names_static)
{
    scenario("linking/own_zstd.c", both_compilers, "link static\nprogram-flags");
}

Test(linking, real_zstd_static)
{
    scenario("linking/real_zstd.c", one_build, "link static");
}

SCENARIO(linking, preinit_array, "linking/preinit.c", every_hook)

Test(linking, preinit_array_static)
{
    scenario("linking/preinit.c", one_build, "link static");
}

Test(linking, preinit_array_started_by_naming_the_loader)
{
    build("linking/preinit.c", "");
    expect_quiet(run("TRACE_OUT=early.trc /lib64/ld-linux-x86-64.so.2 ./program one two"));
    verify("early.trc", "calls early 1\ncalls work 3");
}

static void run_resolvers(const struct variant *variants, const char *more)
{
    scenario("linking/resolvers.c", variants, more);
    const char *warnings = report_warnings(report("out.trc"));
    expect(text_has(warnings, "before recording could start"), "it went unsaid: %s", warnings);
}

Test(linking, resolvers)
{
    run_resolvers(one_build, "");
}

Test(linking, resolvers_static)
{
    run_resolvers(every_hook, "link static");
}

Test(linking, resolvers_static_pie)
{
    run_resolvers(one_build, "link static-pie");
}

static bool has_mark(const char *file, const char *mark)
{
    return text_has(run_ok("readelf -n %s | grep 'x86 feature:' || true", file).out, mark);
}

/* The libraries also hold the system's zstd, and claim no landing pads that it lacks. */
Test(linking, control_flow_protection_is_kept)
{
    const char *objects = run_ok("find " TEST_BUILD_DIR "/runtime/runtime " TEST_BUILD_DIR
                                 "/runtime/core " STAGE "/lib -name '*.o'")
                              .out;
    for (char **object = text_split(objects, "\n"); *object; object++)
        expect(has_mark(*object, "IBT, SHSTK"), "%s lacks a mark", *object);
    expect(has_mark(STAGE "/lib/libtrace.so.1", "SHSTK"), "the shared library lacks its mark");
    bool is_zstd_marked = has_mark("$(cc -print-file-name=libzstd.a)", "IBT");
    expect(has_mark(STAGE "/lib/libtrace-static.a", is_zstd_marked ? "IBT, SHSTK" : ": SHSTK"),
           "the static library has the wrong marks");
}

Test(linking, exported_functions_are_landing_pads)
{
    const char *library = STAGE "/lib/libtrace.so.1";
    const char *pads = run_ok("objdump -d %s | grep -B1 endbr64 | grep '>:$'", library).out;
    const char *starts = run_ok("nm -D %s | grep ' T ' | cut -d' ' -f1", library).out;
    for (char **start = text_split(starts, "\n"); *start; start++)
        expect(text_has(pads, *start), "the function at %s has no endbr64", *start);
}

Test(linking, exported_symbols)
{
    const char *symbols =
        run_ok("nm --dynamic --defined-only --just-symbols " STAGE "/lib/libtrace.so.1").out;
    expect(text_has(symbols, "__cyg_profile_func_enter\n") &&
               text_has(symbols, "__cyg_profile_func_exit\n"),
           "the hooks are missing, or have a version:\n%s", symbols);
    const char *listed =
        file_read(TEST_SOURCE_DIR "/test/consumers/packaging/libtrace.so.1.symbols");
    for (char **symbol = text_split(symbols, "\n"); *symbol; symbol++)
        expect(strstr(listed, text("\n%s\n", *symbol)), "%s is exported", *symbol);
}

Test(linking, a_program_with_the_released_anchor_is_recorded)
{
    build("bounded/rounds.c",
          "link none\nlibraries " TEST_SOURCE_DIR "/test/samples/released_anchor.S " STAGE
          "/lib/libtrace.so.1 -Wl,-rpath," STAGE "/lib");
    expect_quiet(run("./program 2"));
    verify("out.trc", "calls one_round 2");
}

static const char *pkg_config(const char *option, const char *package)
{
    return text("$(PKG_CONFIG_PATH=" STAGE "/lib/pkgconfig pkg-config %s %s)", option, package);
}

static void build_with_package(const char *cc, const char *package, const char *name)
{
    scratch_enter(text("%s-%s", cc, strrchr(name, '/') + 1));
    struct program program = program_load(name, "");
    run_ok("%s -O2 -D_GNU_SOURCE %s -c %s -o program.o", cc, pkg_config("--cflags", package),
           program.source);
    run_ok("%s program.o %s -o program", cc, pkg_config("--libs", package));
    expect_quiet(run("LD_LIBRARY_PATH=" STAGE "/lib ./program"));
    verify_directives("out.trc", &program.directives);
    expect(!file_exists("gmon.out"), "gprof ran as well");
}

static void try_package(const char *cc, const char *package)
{
    build_with_package(cc, package, "calls/tail_calls.c");
    build_with_package(cc, package, "fibers/shared_stack.c");
}

Test(linking, package_trace)
{
    try_package("gcc", "trace");
    try_package("clang", "trace");
}

Test(linking, package_flags_suit_every_kind_of_link)
{
    static const char *const linkers[] = {"bfd", "gold", "lld"};
    static const char *const links[] = {"pie", "static", "static-pie"};
    struct program program = program_load("calls/tail_calls.c", "");
    run_ok("gcc -O2 -fPIC %s -c %s -o program.o", pkg_config("--cflags", "trace"), program.source);
    for (size_t i = 0; i < COUNT_OF(linkers); i++) {
        const char *flags = text("-fuse-ld=%s %s", linkers[i], pkg_config("--libs", "trace"));
        run_ok("gcc -shared -Wl,-z,defs program.o %s -o library.so", flags);
        expect(!text_has(run_ok("nm -D library.so").out, "__wrap"),
               "a library imports the wrapper");
        for (size_t j = 0; j < COUNT_OF(links); j++) {
            if (!toolchain_supports("gcc", linkers[i], links[j], false))
                continue;
            run_ok("gcc -%s program.o %s -o program", links[j], flags);
            expect_quiet(run("./program"));
            verify_directives("out.trc", &program.directives);
        }
    }
}

Test(linking, package_gcc_fast)
{
    try_package("gcc", "trace-gcc-fast");
}

Test(linking, package_clang_fast)
{
    try_package("clang", "trace-clang-fast");
}

Test(linking, started_by_naming_the_loader)
{
    build("output/work.c", "");
    expect_quiet(run("/lib64/ld-linux-x86-64.so.2 ./program 10"));
    verify("out.trc", "path main 1\npath main;work 10");
}

Test(linking, later_library_still_interposes)
{
    run_ok("gcc -D_GNU_SOURCE -DPLUGIN -shared -fPIC " PROGRAMS "/linking/shim.c -o libshim.so && "
           "gcc -D_GNU_SOURCE -finstrument-functions " PROGRAMS "/linking/shim.c " LINK_TRACE
           " -Wl,--no-as-needed ./libshim.so -o program");
    expect_quiet(run("./program"));
    verify("out.trc", "calls main 1");
}
