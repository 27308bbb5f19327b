// A handler runs on an alternate stack that has a guard page below it, and SPARE_BYTES more than
// the handler needs without hooks. Its hooks are the first of the process and of a thread, meet a
// new module, fill the ring, and outlast epochs. At last a second signal keeps arriving on the same
// stack.
//: plugins 1
//: flags -Wl,-z,now
//: libraries -L. -lplugin1 -Wl,-rpath,'$ORIGIN'
//: calls on_signal 5
//: calls plugin_run 500000
//: path interrupted 3
//: path interrupted;on_signal 3
//: other-paths-allowed
#include "../libraries/plugin.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#if PLUGIN
void plugin_run(void)
{
    WORK();
}
#else
#ifndef SPARE_BYTES
#define SPARE_BYTES 512
#endif

enum { AREA_BYTES = 1 << 16, CALLS = 100000 };

static char *volatile deepest;

PLAIN static void measure(int number)
{
    char here = (char)number;
    KEEP(&here);
    deepest = (char *)__builtin_frame_address(0);
}

static void on_signal(int number)
{
    volatile int kept = number;
    for (int i = 0; i < CALLS; i++)
        plugin_run();
    CHECK(kept == SIGUSR1);
}

PLAIN static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART};
    CHECK(sigaction(number, &action, NULL) == 0);
}

PLAIN static void use_stack(size_t signal_frames)
{
    char *area =
        mmap(NULL, 2 * AREA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED && mprotect(area, AREA_BYTES, PROT_NONE) == 0);
    stack_t stack = {.ss_sp = area + AREA_BYTES, .ss_size = AREA_BYTES};
    CHECK(sigaltstack(&stack, NULL) == 0);
    raise(SIGUSR2);
    size_t bytes = (size_t)(area + 2 * AREA_BYTES - deepest) + SPARE_BYTES;
    stack.ss_size = bytes * signal_frames / 64 * 64;
    // The kernel takes no smaller one than it may ever need.
    while (sigaltstack(&stack, NULL) != 0)
        stack.ss_size += 64;
}

NOINLINE static void interrupted(void)
{
    raise(SIGUSR1);
    WORK();
}

PLAIN static void *run_thread(void *argument)
{
    use_stack(1);
    raise(SIGUSR1);
    interrupted();
    return argument;
}

PLAIN int main(void)
{
    handle(SIGUSR1, on_signal);
    handle(SIGUSR2, measure);
    run_thread(NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);

    use_stack(3);
    handle(SIGALRM, measure);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL) == 0);
    interrupted();
    return setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}
#endif
