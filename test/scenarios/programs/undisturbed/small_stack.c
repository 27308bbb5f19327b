// A thread with a 16 KiB stack, a quarter of it in use, meets first use, a new module and full
// buffers.
//: plugins 1
//: libraries -L. -lplugin1 -Wl,-rpath,'$ORIGIN'
//: path worker 1
//: path worker;plugin_run 1000000
#include "../libraries/plugin.h"

#include <pthread.h>

#if PLUGIN
void plugin_run(void)
{
    WORK();
}
#else
static void *worker(void *argument)
{
    char used[4096];
    for (int i = 0; i < 1000000; i++)
        plugin_run();
    KEEP(used);
    return argument;
}

PLAIN int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, 16384) == 0);
    CHECK(pthread_create(&thread, &attributes, worker, NULL) == 0);
    return pthread_join(thread, NULL);
}
#endif
