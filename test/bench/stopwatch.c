// Runs a command and writes its wall time, CPU time and peak memory to a file.
// usage: stopwatch RESULT COMMAND...
// A child's peak memory starts at its parent's, so the parent has to be as small as this.
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workloads/clock.h"

static int64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * 1000000000 + time.tv_usec * 1000;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: stopwatch RESULT COMMAND...\n", stderr);
        return 2;
    }

    pid_t child;
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    int error = posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ);
    if (error != 0) {
        fprintf(stderr, "%s: %s\n", argv[2], strerror(error));
        return 127;
    }
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0) {
        perror("wait4");
        return 1;
    }
    int64_t wall_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
    if (WIFSIGNALED(status)) {
        fprintf(stderr, "%s: %s\n", argv[2], strsignal(WTERMSIG(status)));
        return 128 + WTERMSIG(status);
    }

    FILE *result = fopen(argv[1], "w");
    if (!result) {
        perror(argv[1]);
        return 1;
    }
    fprintf(result, "%" PRId64 " %" PRId64 " %ld\n", wall_ns,
            timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime), usage.ru_maxrss * 1024);
    return fclose(result) == 0 ? WEXITSTATUS(status) : 1;
}
