/* A little of everything that a real trace has: tiny functions, one of which is slow once,
 * recursion, waiting, threads and library calls. With an argument, it is killed. */
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <time.h>

static volatile unsigned sink;

__attribute__((noinline)) static void tiny(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++)
        sink += i;
}

static void inlined(void)
{
    sink++;
}

__attribute__((noinline)) static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}

__attribute__((noinline)) static void descend(unsigned depth)
{
    for (unsigned i = 0; i < 2000; i++) {
        tiny(1);
        inlined();
    }
    if (depth)
        descend(depth - 1);
    else
        nap();
}

static void *serve(void *unused)
{
    for (unsigned request = 0; request < 20; request++) {
        descend(request % 7);
        tiny(request == 12 ? 1000000 : 1);
    }
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t worker;
    pthread_create(&worker, NULL, serve, NULL);
    serve(NULL);
    if (argc > 1)
        raise(SIGKILL);
    return pthread_join(worker, NULL);
}
