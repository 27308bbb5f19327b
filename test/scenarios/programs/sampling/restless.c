// Makes calls that a stop would break off with EINTR, and takes signals, until its input ends. It
// fails if it sees EINTR, or if a signal is lost.
#include "../program.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

static volatile sig_atomic_t handled;

static void handle(int number)
{
    handled = number;
}

int main(void)
{
    int queue = epoll_create1(0);
    struct timespec moment = {0, 1000};
    sigset_t unsent;
    sigemptyset(&unsent);
    sigaddset(&unsent, SIGUSR2);
    signal(SIGUSR1, handle);
    prctl(PR_SET_TIMERSLACK, 1);
    puts("started");
    fflush(stdout);
    while (poll(&(struct pollfd){0, POLLIN, 0}, 1, 0) == 0) {
        for (int i = 0; i < 50; i++) {
            CHECK(epoll_pwait2(queue, &(struct epoll_event){0}, 1, &moment, NULL) == 0);
            CHECK(sigtimedwait(&unsent, NULL, &moment) < 0 && errno == EAGAIN);
            handled = 0;
            CHECK(raise(SIGUSR1) == 0 && handled == SIGUSR1);
            raise(SIGCHLD);
        }
    }
}
