// Runs in a new thread, in two libraries that take turns at one address, in a child, and after an
// exec. It then ends with status 7.
#include "../program.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Only a stop makes these threads give up their processor.
SHARED long stops(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

// Runs until it has been sampled. Perf events do that by its running time.
#define BUSY(name)                                                                                 \
    void *name(void *argument);                                                                    \
    NOINLINE void *name(void *argument)                                                            \
    {                                                                                              \
        long enough = getenv("AWAITS_STOPS") ? stops() + 10 : 0;                                   \
        for (long long end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + 20 * MS;                       \
             clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns || stops() < enough;)                      \
            for (int i = 0; i < 100000; i++)                                                       \
                KEEP(#name);                                                                       \
        return argument;                                                                           \
    }

#ifdef PLUGIN
BUSY(PLUGIN)
#else
BUSY(in_thread)
BUSY(in_child)
BUSY(after_exec)

static NOINLINE void run_plugin(const char *path, const char *name)
{
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin);
    ((void *(*)(void *))dlsym(plugin, name))(NULL);
    CHECK(dlclose(plugin) == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        KEEP(after_exec(NULL));
        puts("done");
        return 7;
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    run_plugin("./one.so", "in_one");
    run_plugin("./two.so", "in_two");
    if (fork() == 0)
        _exit(in_child(NULL) != NULL);
    CHECK(wait(NULL) > 0);
    execl(argv[0], argv[0], "again", NULL);
    return 1;
}
#endif
