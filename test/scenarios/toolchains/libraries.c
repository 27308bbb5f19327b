/* Shared libraries, linked, loaded and unloaded. */
#include "test/scenarios/harness/scenario.h"

SCENARIO_SUITE(libraries);

#define UNLINKED "link program-only"
#define PRELOADED "link none\nenvironment LD_PRELOAD=" STAGE "/lib/libtrace.so.1"

SCENARIO(libraries, plt_address, "libraries/plt_address.c", usual_builds)
SCENARIO(libraries, plugin_in_plain_host, "libraries/plugin_in_plain_host.c", usual_builds)
SCENARIO(libraries, plugin_reload, "libraries/plugin_reload.c", usual_builds)
SCENARIO(libraries, plugin_reload_on_cheaper_builds, "libraries/plugin_reload.c", cheaper_builds)
SCENARIO(libraries, plugin_constructors, "libraries/plugin_constructors.c", both_compilers)
SCENARIO(libraries, plugin_deleted, "libraries/plugin_deleted.c", both_compilers)
SCENARIO(libraries, plugin_overwritten, "libraries/plugin_overwritten.c", one_build)
SCENARIO(libraries, same_base_name, "libraries/same_base_name.c", both_compilers)
SCENARIO(libraries, linked_library, "libraries/linked_library.c", every_hook)
SCENARIO(libraries, origin, "libraries/origin.c", both_compilers)

Test(libraries, unlinked_library)
{
    scenario("libraries/linked_library.c", every_hook, UNLINKED);
}

Test(libraries, unlinked_plugin_reload)
{
    scenario("libraries/plugin_reload.c", both_compilers, UNLINKED);
}

Test(libraries, unlinked_plugin_constructors)
{
    scenario("libraries/plugin_constructors.c", both_compilers, UNLINKED);
}

Test(libraries, preload)
{
    scenario("calls/paths.c", both_compilers, PRELOADED);
}

Test(libraries, preload_with_plugin_reload)
{
    scenario("libraries/plugin_reload.c", both_compilers, PRELOADED);
}

Test(libraries, preload_in_a_linked_program)
{
    scenario("calls/paths.c", one_build, "environment LD_PRELOAD=" STAGE "/lib/libtrace.so.1");
}

#define DEEP(mode) "'-DOPEN=dlopen(\"./libplugin1.so\", " mode " | RTLD_DEEPBIND)'"
#define APART(file) "'-DOPEN=dlmopen(LM_ID_NEWLM, \"" file "\", RTLD_LAZY)'"
#define STARTS "\ncalls plugin_start 20"

#define PLUGIN_APART(test, variants, more)                                                         \
    Test(libraries, test)                                                                          \
    {                                                                                              \
        scenario("libraries/plugin_apart.c", variants, more);                                      \
    }

PLUGIN_APART(deep_binding, one_build, "flags -DCONSTRUCTOR" STARTS)
PLUGIN_APART(deep_binding_unlinked, every_hook,
             UNLINKED "\nflags -DCONSTRUCTOR " DEEP("RTLD_LAZY") STARTS)
PLUGIN_APART(deep_binding_unlinked_and_read_only, one_build,
             UNLINKED "\nflags -DCONSTRUCTOR -fno-plt -Wl,-z,now,-z,relro " DEEP("RTLD_NOW") STARTS)
PLUGIN_APART(namespace, every_hook,
             "flags -DCONSTRUCTOR -DZONE " APART("./libplugin1.so") STARTS "\ncalls in_zone 20")
PLUGIN_APART(namespace_unlinked, both_compilers, UNLINKED "\nflags " APART("./libplugin1.so"))
PLUGIN_APART(namespace_by_origin, one_build, UNLINKED "\nflags " APART("$ORIGIN/libplugin1.so"))
PLUGIN_APART(namespace_by_run_path, one_build,
             UNLINKED "\nflags -Wl,--enable-new-dtags,-rpath,'$ORIGIN' " APART("libplugin1.so"))

Test(libraries, namespaces_of_a_plain_host_share_one_trace)
{
    build("libraries/plugin_apart.c", "link plugins-only\nflags " APART("./libplugin1.so"));
    expect_quiet(run("./program"));
    verify("out*.trc", "path plugin_run 20\npath plugin_run;plugin_work 100\nended exit");
}

Test(libraries, constructors_that_are_missed_in_a_namespace_are_told_of)
{
    build("libraries/plugin_apart.c", UNLINKED "\nflags -DCONSTRUCTOR " APART("./libplugin1.so"));
    expect_quiet(run("./program"));
    const char *warnings = report_warnings(report("out.trc"));
    expect(text_has(warnings, "its constructors"), "it went unsaid: %s", warnings);
}
