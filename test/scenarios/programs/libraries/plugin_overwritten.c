// A plugin is unloaded and its file emptied at once, as when a new build is copied over it.
//: plugins 1
//: before cp libplugin1.so hot.so
//: path main 1
//: path main;plugin_run 1
//: path main;plugin_run;hidden_work 1
#include "plugin.h"

#include <unistd.h>

#if PLUGIN
NOINLINE static void hidden_work(void)
{
    WORK();
}
void plugin_run(void)
{
    hidden_work();
}
#else
int main(void)
{
    // The writer looks often at first.
    sleep_ns(200 * MS);
    void *plugin = plugin_open("./hot.so");
    plugin_call(plugin);
    CHECK(dlclose(plugin) == 0 && truncate("hot.so", 0) == 0);
    return 0;
}
#endif
