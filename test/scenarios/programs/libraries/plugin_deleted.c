// A plugin's file is deleted once it is loaded, as by programs that unpack theirs to run them.
//: plugins 1
//: path main 1
//: path main;plugin_run 3
//: path main;plugin_run;hidden_work 3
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
    void *plugin = plugin_open("./libplugin1.so");
    CHECK(unlink("libplugin1.so") == 0);
    for (int i = 0; i < 3; i++)
        plugin_call(plugin);
    return 0;
}
#endif
