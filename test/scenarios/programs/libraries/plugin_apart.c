// A plugin is loaded by OPEN, in a way that hides the program's hooks from it, and more often than
// a process can have namespaces. It has a key of its own, which has no value until it sets one.
//: plugins 1
//: path main 1
//: path main;plugin_run 20
//: path main;plugin_run;plugin_work 100
//: path main;plugin_run;call_back 20
//: calls left_out 0
//: environment TRACE_EXCLUDE=left_out
//: traces 1
#include "plugin.h"

#include <pthread.h>
#include <trace/trace.h>

#if PLUGIN
NOINLINE static void plugin_work(void)
{
    WORK();
}

NOINLINE static void left_out(void)
{
    plugin_work();
}

#ifdef CONSTRUCTOR
__attribute__((constructor)) static void plugin_start(void)
{
    WORK();
}
#endif

void (*plugin_callback)(void);

void plugin_run(void)
{
    pthread_key_t key;
    CHECK(pthread_key_create(&key, NULL) == 0 && !pthread_getspecific(key));
    pthread_key_delete(key);
    for (int i = 0; i < 5; i++)
        left_out();
#ifdef ZONE
    trace_zone_begin("in_zone");
    trace_zone_end();
#endif
    plugin_callback();
    WORK();
}
#else
#ifndef OPEN
#define OPEN dlopen("./libplugin1.so", RTLD_NOW | RTLD_DEEPBIND)
#endif

static void call_back(void)
{
    WORK();
}

int main(void)
{
    for (int i = 0; i < 20; i++) {
        void *plugin = OPEN;
        CHECK(plugin && !dlerror());
        *(void (**)(void))dlsym(plugin, "plugin_callback") = call_back;
        plugin_call(plugin);
        CHECK(dlclose(plugin) == 0);
    }
    return 0;
}
#endif
