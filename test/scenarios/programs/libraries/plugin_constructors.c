// Hooks run inside the dynamic loader, while another thread keeps the runtime busy.
//: plugins 1
//: path main 1
//: path main;on_load 20
//: path main;on_load;hidden_work 20
//: path main;on_unload 20
//: path main;on_unload;hidden_work 20
//: path worker 1
#include "plugin.h"

#include <pthread.h>
#include <stdatomic.h>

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
#else
static atomic_bool done;
static long spins;

NOINLINE static void spin(void)
{
    spins++;
}

static void *worker(void *argument)
{
    do
        spin();
    while (!done);
    return argument;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    for (int i = 0; i < 20; i++)
        CHECK(dlclose(plugin_open("./libplugin1.so")) == 0);
    done = 1;
    pthread_join(thread, NULL);
    EXPECT("path worker;spin %ld", spins);
    return 0;
}
#endif
