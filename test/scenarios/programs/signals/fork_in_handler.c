// A handler forks, and the child returns from it into whatever hook it interrupted. Callbacks from
// qsort keep the hooks on their slow path.
#include "../processes/child.h"

#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t is_child, forks;

PLAIN static void arm(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 300}, NULL);
}

PLAIN static void on_alarm(int number)
{
    KEEP(number);
    pid_t child = fork();
    is_child = child == 0;
    if (is_child)
        return;
    await_success(child);
    if (++forks < 100)
        arm();
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL) == 0);
    arm();
    while (forks < 100 && !is_child)
        qsort((int[]){3, 1, 2, 0}, 4, sizeof(int), compare);
    return 0;
}
