// main calls app::outer 10 times, that app::middle twice, and that a plugin and `leaf` 3 times
// each.
//: plugins 1
//: libraries -L. -lplugin1 -Wl,-rpath,'$ORIGIN'
#include "../program.h"

void plugin_run(void (*callback)());

#if PLUGIN
NOINLINE static void plugin_work()
{
    WORK();
}

void plugin_run(void (*callback)())
{
    plugin_work();
    callback();
}
#else
NOINLINE static void leaf()
{
    WORK();
}

namespace app
{

NOINLINE void middle(int calls)
{
    while (calls--)
        plugin_run(leaf);
}

NOINLINE void outer()
{
    middle(3);
    middle(3);
}

} // namespace app

int main()
{
    for (int i = 0; i < 10; i++)
        app::outer();
}
#endif
