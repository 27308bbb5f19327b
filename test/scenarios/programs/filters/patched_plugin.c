// A plugin is loaded again and again, each time with fresh code. For each load it prints how many
// bytes of an excluded function have changed after one call.
//: plugins 1
//: environment TRACE_EXCLUDE=plugin_noisy
//: calls plugin_noisy 0
//: calls plugin_run 4
//: calls plugin_kept 40
#include "../libraries/plugin.h"

#if PLUGIN
#include <string.h>

extern const unsigned char __start_noisy_code[], __stop_noisy_code[];

// GCC ends it with a jump to the exit hook, which the loader may not have bound yet.
__attribute__((noinline, section("noisy_code"))) void plugin_noisy(void)
{
    WORK();
}

NOINLINE static void plugin_kept(void)
{
    WORK();
}

PLAIN static int changed_bytes(const unsigned char *before, size_t bytes)
{
    int changed = 0;
    for (size_t i = 0; i < bytes; i++)
        changed += before[i] != __start_noisy_code[i];
    return changed;
}

void plugin_run(void)
{
    unsigned char before[256];
    size_t bytes = (size_t)(__stop_noisy_code - __start_noisy_code);
    CHECK(bytes <= sizeof before);
    memcpy(before, __start_noisy_code, bytes);
    plugin_noisy();
    for (int i = 0; i < 10; i++)
        plugin_kept();
    printf("%d", changed_bytes(before, bytes));
}
#else
int main(void)
{
    for (int i = 0; i < 4; i++) {
        void *plugin = dlopen("./libplugin1.so", RTLD_LAZY);
        CHECK(plugin);
        plugin_call(plugin);
        dlclose(plugin);
    }
    return 0;
}
#endif
