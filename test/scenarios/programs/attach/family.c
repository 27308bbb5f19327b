// A master with workers, each of which calls `step` once for every command -1. The argument is
// their number, and -2 adds one. The command -3 loads ./plugin.so and calls it, -4 unloads it, and
// -5 resumes a fiber that has waited since the start. The command -6 ends by _exit, and -7 by exec.
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "serving.h"

#ifdef PLUGIN

void in_plugin(void);

void in_plugin(void)
{
    getppid();
    WORK();
}

#else

static int workers[8], worker_count;
static ucontext_t own, fiber;

WHOLE void work(int socket)
{
    do
        CHECK(write(socket, "", 1) == 1);
    while (read(socket, &(char){0}, 1) == 1 && (step(), 1));
    exit(0);
}

WHOLE void add_worker(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    workers[worker_count++] = ends[0];
    if (fork() == 0) {
        allow_attaching();
        while (worker_count)
            close(workers[--worker_count]);
        work(ends[1]);
    }
    close(ends[1]);
    CHECK(read(ends[0], &(char){0}, 1) == 1);
}

WHOLE void yield(void)
{
    swapcontext(&fiber, &own);
    WORK();
}

WHOLE void on_fiber(void)
{
    for (;;) {
        yield();
        step();
    }
}

WHOLE void obey(long command)
{
    static void *plugin;
    for (int i = 0; command == -1 && i < worker_count; i++)
        CHECK(write(workers[i], "", 1) == 1 && read(workers[i], &(char){0}, 1) == 1);
    if (command == -2)
        add_worker();
    if (command == -3) {
        plugin = plugin ? plugin : dlopen("./plugin.so", RTLD_NOW);
        CHECK(plugin);
        ((void (*)(void))dlsym(plugin, "in_plugin"))();
    }
    if (command == -4) {
        CHECK(plugin && dlclose(plugin) == 0);
        plugin = NULL;
    }
    if (command == -5)
        swapcontext(&own, &fiber);
    if (command == -6)
        _exit(0);
    if (command == -7)
        execlp("true", "true", NULL);
    WORK();
}

int main(int argc, char **argv)
{
    static char stack[64 << 10];
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&fiber, on_fiber, 0);
    swapcontext(&own, &fiber);
    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i; i--)
        add_worker();
    serve(obey);
    while (worker_count)
        close(workers[--worker_count]);
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
    return 0;
}

#endif
