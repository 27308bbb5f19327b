// Two libraries called libplugin.so, with different functions at the same offset.
//: plugins 2
//: before mkdir a b && mv libplugin1.so a/libplugin.so && mv libplugin2.so b/libplugin.so
//: path main 1
//: path main;plugin_run 5
//: path main;plugin_run;work_in_a 2
//: path main;plugin_run;work_in_b 3
#include "plugin.h"

#if PLUGIN == 1
NOINLINE static void work_in_a(void)
{
    WORK();
}
void plugin_run(void)
{
    work_in_a();
}
#elif PLUGIN == 2
NOINLINE static void work_in_b(void)
{
    WORK();
}
void plugin_run(void)
{
    work_in_b();
}
#else
int main(void)
{
    void *a = plugin_open("a/libplugin.so"), *b = plugin_open("b/libplugin.so");
    for (int i = 0; i < 5; i++)
        plugin_call(i % 2 ? a : b);
    return 0;
}
#endif
