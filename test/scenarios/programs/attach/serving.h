// The main loop of the programs that are attached to. It prints a line, and then, for each number
// on its input, calls `step` so many times and prints another line.
#ifndef SCENARIOS_ATTACH_SERVING_H
#define SCENARIOS_ATTACH_SERVING_H

#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../program.h"

// GCC neither inlines nor clones such a function, nor assumes anything about it.
#if __has_attribute(noipa)
#define WHOLE __attribute__((noipa, unused)) static
#else
#define WHOLE __attribute__((noinline, unused)) static
#endif

WHOLE void step(void)
{
    WORK();
}

// Under Yama, only a process's ancestors may attach to it unless it says otherwise.
__attribute__((constructor)) SHARED void allow_attaching(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

// A negative number goes to `command`.
WHOLE void serve(void (*command)(long))
{
    CHECK(write(1, "ready\n", 6) == 6);
    char line[32];
    for (ssize_t bytes; (bytes = read(0, line, sizeof line - 1));) {
        CHECK(bytes > 0);
        line[bytes] = '\0';
        long count = strtol(line, NULL, 10);
        if (count < 0 && command)
            command(count);
        for (long i = 0; i < count; i++)
            step();
        CHECK(write(1, "done\n", 5) == 5);
    }
}

SHARED pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    CHECK(pthread_create(&thread, &attributes, run, argument) == 0);
    return thread;
}

#endif
