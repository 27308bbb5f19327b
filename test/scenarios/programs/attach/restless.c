// Threads go on loading and unloading ./plugin.so, forking, and starting a program by vfork.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/wait.h>

#include "serving.h"

static atomic_bool is_over;

WHOLE void *loader(void *unused)
{
    while (!is_over) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        CHECK(plugin);
        ((void (*)(void))dlsym(plugin, "in_plugin"))();
        CHECK(!usleep(500) && !dlclose(plugin) && !usleep(1500));
    }
    return unused;
}

static void await_child(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0 && !usleep(1000));
}

WHOLE void *forker(void *unused)
{
    while (!is_over) {
        pid_t child = fork();
        if (child == 0) {
            step();
            _exit(usleep(5000));
        }
        await_child(child);
    }
    return unused;
}

WHOLE void *starter(void *unused)
{
    while (!is_over) {
        pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        if (child == 0) {
            execl("/bin/true", "true", NULL);
            _exit(1);
        }
        await_child(child);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[] = {start_thread(loader, NULL), start_thread(forker, NULL),
                           start_thread(starter, NULL)};
    serve(NULL);
    is_over = true;
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
