// A library that the program links with, and whose constructor runs before the program's own.
//: plugins 1
//: libraries -L. -lplugin1 -Wl,-rpath,'$ORIGIN'
//: path on_load 1
//: path on_load;hidden_work 1
//: path main 1
//: path main;plugin_run 4
//: path main;plugin_run;hidden_work 4
//: path on_unload 1
//: path on_unload;hidden_work 1
#include "plugin.h"

#if PLUGIN
NOINLINE static void hidden_work(void)
{
    WORK();
}
__attribute__((constructor)) static void on_load(void)
{
    hidden_work();
}
__attribute__((destructor)) static void on_unload(void)
{
    hidden_work();
}
void plugin_run(void)
{
    hidden_work();
}
#else
int main(void)
{
    for (int i = 0; i < 4; i++)
        plugin_run();
    return 0;
}
#endif
