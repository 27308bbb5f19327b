// A plugin with fused calls is loaded again and again at one address, in turn with another. Then
// its file is replaced while it is loaded, which only a build id would tell from a reload.
//: plugins 2
//: environment TRACE_TINY_TIME=1ms
#include "tiny.h"

#if PLUGIN
void plugin_run(void)
{
    make_rounds(WARMING_ROUNDS / 2);
}
#else
#include <dlfcn.h>

enum { LOADS = 6 };

PLAIN static void *load_and_run(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin);
    ((void (*)(void))dlsym(plugin, "plugin_run"))();
    return plugin;
}

int main(void)
{
    for (int i = 0; i < LOADS; i++)
        dlclose(load_and_run(i % 3 == 1 ? "./libplugin2.so" : "./libplugin1.so"));
    load_and_run("./libplugin1.so");
    // NOLINTNEXTLINE(cert-env33-c)
    CHECK(system("cp libplugin1.so new.so && mv new.so libplugin1.so") == 0);
    load_and_run("./libplugin2.so");
    load_and_run("./libplugin1.so");
    EXPECT_ROUNDS("plugin_run", (LOADS + 3) * WARMING_ROUNDS / 2);
    EXPECT("path plugin_run %d", LOADS + 3);
    return 0;
}
#endif
