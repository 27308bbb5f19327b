// `execs COUNT [privileged]` replaces itself so many times, each time from a second thread while
// others are busy. With the second argument, it fails unless each program has another user's id.
#include "../program.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static int by_descriptor;

static void *spin(void *unused)
{
    for (;;)
        WORK();
    return unused;
}

static void *replace(void *arguments)
{
    burn_cpu_ns(MS / 4);
    // Every other time, the new program does not learn a name that leads to it.
    if (by_descriptor)
        CHECK(fexecve(open(*(char **)arguments, O_RDONLY | O_CLOEXEC), arguments, environ) == 0);
    CHECK(execv(*(char **)arguments, arguments) == 0);
    return NULL;
}

int main(int argc, char **argv)
{
    long count = strtol(argv[1], NULL, 10);
    if (argc > 2 && getenv("REPLACED"))
        CHECK(geteuid() != getuid());
    if (!count)
        return 0;
    // Only a process with its own ids can be traced.
    CHECK(setresuid(getuid(), getuid(), getuid()) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0);
    // A stop matters only if it comes while exec copies the strings.
    static char ballast[120000];
    memset(ballast, 'x', sizeof ballast - 1);
    CHECK(setenv("REPLACED", ballast, 1) == 0 && asprintf(&argv[1], "%ld", count - 1) > 0);
    by_descriptor = count % 2 != 0;
    if (argc > 2)
        replace(argv);
    CHECK(pthread_create(&(pthread_t){0}, NULL, spin, NULL) == 0);
    CHECK(pthread_create(&(pthread_t){0}, NULL, replace, argv) == 0);
    pause();
}
