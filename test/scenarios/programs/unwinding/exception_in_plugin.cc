// A plugin catches what its inlined function throws, and is loaded twice.
//: plugins 1
//: path plugin_run 2
//: path plugin_run;fail 2
//: path plugin_run;recover 2
#include <dlfcn.h>

#include "../program.h"

#ifdef PLUGIN
NOINLINE static void recover()
{
    WORK();
}

__attribute__((always_inline)) inline static void fail(int code)
{
    if (code)
        throw code;
}

extern "C" void plugin_run(int code)
{
    try {
        fail(code);
    } catch (int) {
        recover();
    }
}
#else
int main()
{
    for (int i = 0; i < 2; i++) {
        void *plugin = dlopen("./libplugin1.so", RTLD_NOW);
        CHECK(plugin);
        reinterpret_cast<void (*)(int)>(dlsym(plugin, "plugin_run"))(1);
        dlclose(plugin);
    }
}
#endif
