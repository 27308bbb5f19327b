/* Shared libraries, linked, loaded and unloaded. */
#include "harness/scenario.h"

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
