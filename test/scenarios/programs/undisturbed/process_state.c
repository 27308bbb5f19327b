// Prints what the process can see of itself, before and after much tracing.
//: calls work 1000000
#include "../program.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(void)
{
    WORK();
}

static void print_signals(void)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0)
            continue;
        if (action.sa_handler != SIG_DFL)
            printf("signal %d is handled or ignored\n", number);
        if (sigismember(&mask, number))
            printf("signal %d is blocked\n", number);
    }
    stack_t alternate;
    sigaltstack(NULL, &alternate);
    printf("alternate stack: %d\n", alternate.ss_flags != SS_DISABLE);
}

static void print_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            printf("descriptor %s\n", entry->d_name);
    closedir(folder);
}

static void print_state(void)
{
    print_signals();
    print_descriptors();
    mode_t creation_mask = umask(0);
    umask(creation_mask);
    printf("umask %o\n", creation_mask);
    printf("in the first directory: %d\n", access("program.o", F_OK) == 0);
    printf("has children: %d\n", waitpid(-1, NULL, WNOHANG | __WALL) != -1);
    printf("loader error: %d\n", dlerror() != NULL);
}

int main(void)
{
    printf("errno at the start: %d\n", errno);
    print_state();
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    sigprocmask(SIG_BLOCK, &one, NULL);
    for (int i = 0; i < 1000000; i++)
        work();
    sleep_ns(100 * MS);
    print_state();
    return 0;
}
