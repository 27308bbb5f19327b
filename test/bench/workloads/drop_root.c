/* usage: drop_root THREADS
 * Starts so many idle threads, gives up root, and prints after how many nanoseconds the writer has
 * given it up too. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"

enum { NOBODY = 65534, STACK_BYTES = 64 << 10, SETTLE_US = 300000, LOOK_US = 500 };

static void *rest(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static int file_has(int file, const char *part)
{
    char text[4096] = "";
    return pread(file, text, sizeof text - 1, 0) > 0 && strstr(text, part);
}

static int open_status_of_writer(void)
{
    glob_t files;
    int found = -1;
    for (size_t i = 0; found < 0 && (i || glob("/proc/self/task/*/status", 0, NULL, &files) == 0) &&
                       i < files.gl_pathc;
         i++) {
        int file = open(files.gl_pathv[i], O_RDONLY);
        found = file_has(file, "trace-writer") ? file : -1;
    }
    return found;
}

int main(int argc, char **argv)
{
    int writer = open_status_of_writer();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        if (pthread_create(&thread, &attributes, rest, NULL) != 0)
            return 1;
    /* The delay varies, so that the change falls at any point between two looks of the writer. */
    usleep((useconds_t)(SETTLE_US + getpid() * 7919L % SETTLE_US));
    if (writer < 0 || syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY) != 0)
        return 1;
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    while (file_has(writer, "\nUid:\t0"))
        usleep(LOOK_US);
    printf("%" PRId64 "\n", clock_ns(CLOCK_MONOTONIC) - start_ns);
    return 0;
}
