// Makes calls that a stop would break off with EINTR, and takes signals, until its input ends. It
// fails if it sees EINTR with no cause, or if a signal or its EINTR is lost.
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

// The signal is pending when the wait lets it through.
static void expect_interruption(int queue, int number)
{
    sigset_t none;
    sigemptyset(&none);
    CHECK(raise(number) == 0);
    CHECK(epoll_pwait(queue, &(struct epoll_event){0}, 1, 20000, &none) < 0 && errno == EINTR);
}

// Returns with a valid descriptor where the call had its first argument.
static int own_queue;
static int handle_with_result(int number)
{
    handled = number;
    return own_queue;
}

static void prepare_interruptions(void)
{
    static char other_stack[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL) == 0);
    struct sigaction action = {.sa_handler = (void (*)(int))(void (*)(void))handle_with_result};
    sigaction(SIGALRM, &action, NULL);
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGURG, &action, NULL);
    sigaddset(&action.sa_mask, SIGALRM);
    sigaddset(&action.sa_mask, SIGURG);
    sigprocmask(SIG_BLOCK, &action.sa_mask, NULL);
}

int main(void)
{
    int queue = own_queue = epoll_create1(0);
    prepare_interruptions();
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
            expect_interruption(queue, i % 2 ? SIGALRM : SIGURG);
        }
    }
}
