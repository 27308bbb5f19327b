// Loads plugins and calls into them.
#ifndef SCENARIOS_PLUGIN_H
#define SCENARIOS_PLUGIN_H

#include "../program.h"

#include <dlfcn.h>

void plugin_run(void);

SHARED void *plugin_open(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    CHECK(plugin);
    return plugin;
}

SHARED void plugin_call(void *plugin)
{
    void (*run)(void) = (void (*)(void))dlsym(plugin, "plugin_run");
    CHECK(run);
    run();
}

#endif
