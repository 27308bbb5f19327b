/* A server in miniature. It forks two workers, which give up root if they have it.
 *
 *     workers [crash]    with an argument, the first process aborts at its end */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 2, REQUESTS = 100, NOBODY = 65534 };

static void handle_request(void)
{
    usleep(100);
}

static void run_worker(void)
{
    if (getuid() == 0 && (setgid(NOBODY) != 0 || setuid(NOBODY) != 0))
        exit(1);
    for (int request = 0; request < REQUESTS; request++)
        handle_request();
    exit(0);
}

static void reload_config(void)
{
    abort();
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int worker = 0; worker < WORKERS; worker++)
        if (fork() == 0)
            run_worker();
    while (wait(NULL) > 0)
        continue;
    if (argc > 1)
        reload_config();
    return 0;
}
