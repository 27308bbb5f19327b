// usage: program CALLS [wait | kill | threads]
// After its calls it waits for its input to end, kills itself, or prints how many threads it has.
#include "../program.h"

#include <signal.h>
#include <string.h>

NOINLINE static void work(void)
{
    WORK();
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    for (long long calls = strtoll(argv[1], NULL, 10); calls > 0; calls--)
        work();

    const char *then = argc > 2 ? argv[2] : "";
    if (strcmp(then, "wait") == 0) {
        puts("waiting");
        fflush(stdout);
        getchar();
    } else if (strcmp(then, "kill") == 0) {
        raise(SIGKILL);
    } else if (strcmp(then, "threads") == 0) {
        printf("%ld\n", process_status("Threads: %ld"));
    }
    return 0;
}
