// dlopen still searches its caller's run path, and expands $ORIGIN to its caller's folder.
//: plugins 2
//: libraries -Wl,--enable-new-dtags,-rpath,'$ORIGIN/plugins'
//: before mkdir plugins && mv libplugin?.so plugins
//: path main 1
//: path main;plugin_run 1
//: path main;plugin_run;plugin_run 1
#include "plugin.h"

#if PLUGIN == 1
void plugin_run(void)
{
    plugin_call(plugin_open("$ORIGIN/libplugin2.so"));
}
#elif PLUGIN == 2
void plugin_run(void)
{
    puts("found");
}
#else
int main(void)
{
    plugin_call(plugin_open("libplugin1.so"));
    return 0;
}
#endif
