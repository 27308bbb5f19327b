// Threads wait in every way that a stop could disturb, and check how their waits end. The argument
// adds a crowd of so many threads. The command -1 wakes one of the crowd, which ends.
#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "serving.h"

enum { LARGE_BYTES = 4 << 20, HOUR_S = 3600, DEPTH = 500, SENDERS = 3 };

static sem_t in_place, crowd_may_end, one_has_ended;
static int ending[2], sockets[2], halves[2], outlets[SENDERS][2];
static unsigned char large[LARGE_BYTES];

// NOLINTBEGIN(bugprone-macro-parentheses): it defines a function.
#define WAITER(name, condition)                                                                    \
    WHOLE void *name(void *unused)                                                                 \
    {                                                                                              \
        sem_post(&in_place);                                                                       \
        errno = EDOM;                                                                              \
        CHECK(condition);                                                                          \
        CHECK(errno == EDOM);                                                                      \
        return unused;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

static int poller;
static sigset_t user_signal;
static struct iovec pieces[] = {{large, 1000}, {large + 1000, LARGE_BYTES - 1000}};

WAITER(in_epoll, epoll_wait(poller, &(struct epoll_event){0}, 1, HOUR_S * 1000) == 1)
WAITER(in_poll, poll(&(struct pollfd){ending[0], POLLIN, 0}, 1, HOUR_S * 1000) == 1)
WAITER(in_sigwait, sigtimedwait(&user_signal, NULL, &(struct timespec){HOUR_S, 0}) == SIGUSR1)
WAITER(in_timed_receive, recv(sockets[0], &(char){0}, 1, 0) == 1)
WAITER(in_whole_receive, recv(halves[0], (char[2]){0}, 2, MSG_WAITALL) == 2)
WAITER(in_write, write(outlets[0][1], large, LARGE_BYTES) == LARGE_BYTES)
WAITER(in_writev, writev(outlets[1][1], pieces, 2) == LARGE_BYTES)
WAITER(in_sendmsg, sendmsg(outlets[2][1], &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2},
                           0) == LARGE_BYTES)

WHOLE void await_end(void)
{
    sem_post(&in_place);
    CHECK(read(ending[0], &(char){0}, 1) == 0);
}

WHOLE void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        await_end();
    WORK();
}

WHOLE void *deep(void *unused)
{
    descend(DEPTH);
    return unused;
}

WHOLE void handler(int number)
{
    (void)number;
    await_end();
    WORK();
}

WHOLE void *signalled(void *unused)
{
    raise(SIGUSR2);
    return unused;
}

WHOLE void await_request(void)
{
    sem_post(&in_place);
    CHECK(sem_wait(&crowd_may_end) == 0);
}

WHOLE void *connection(void *unused)
{
    await_request();
    step();
    sem_post(&one_has_ended);
    return unused;
}

static volatile int is_over;

// Its loop is so small that all of it moves.
WHOLE void spin(void)
{
    while (!is_over)
        continue;
}

WHOLE void *spinner(void *unused)
{
    nice(19);
    sem_post(&in_place);
    spin();
    return unused;
}

WHOLE void wake_one(long command)
{
    (void)command;
    sem_post(&crowd_may_end);
    sem_wait(&one_has_ended);
}

static void drain(int descriptor)
{
    static unsigned char received[LARGE_BYTES];
    for (ssize_t done = 0, bytes; done < LARGE_BYTES; done += bytes) {
        bytes = read(descriptor, received + done, (size_t)(LARGE_BYTES - done));
        CHECK(bytes > 0);
    }
    CHECK(memcmp(received, large, LARGE_BYTES) == 0);
}

static void prepare(void)
{
    for (size_t i = 0; i < LARGE_BYTES; i++)
        large[i] = (unsigned char)(i % 251);
    CHECK(!pipe(ending) && !pipe(outlets[0]) && !pipe(outlets[1]));
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, outlets[2]) &&
          !socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) &&
          !socketpair(AF_UNIX, SOCK_STREAM, 0, halves));
    struct timeval hour = {HOUR_S, 0};
    CHECK(!setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &hour, sizeof hour));
    CHECK(write(halves[1], "", 1) == 1);
    poller = epoll_create1(0);
    CHECK(!epoll_ctl(poller, EPOLL_CTL_ADD, ending[0], &(struct epoll_event){.events = EPOLLIN}));
    sigaddset(&user_signal, SIGUSR1);
    sigaddset(&user_signal, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &user_signal, NULL);
    signal(SIGUSR2, handler);
}

int main(int argc, char **argv)
{
    static void *(*const waiters[])(void *) = {
        in_epoll,  in_poll,    in_sigwait, in_timed_receive, in_whole_receive, in_write,
        in_writev, in_sendmsg, deep,       signalled,        spinner};
    enum { WAITERS = sizeof waiters / sizeof *waiters };
    long crowd = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    prepare();
    pthread_t threads[WAITERS] = {0};
    for (long i = 0; i < WAITERS + crowd; i++) {
        pthread_t thread = start_thread(i < WAITERS ? waiters[i] : connection, NULL);
        if (i < WAITERS)
            threads[i] = thread;
        sem_wait(&in_place);
    }
    errno = EDOM;
    serve(wake_one);
    CHECK(errno == EDOM);
    is_over = 1;
    close(ending[1]);
    kill(getpid(), SIGUSR1);
    CHECK(write(sockets[1], "", 1) == 1 && write(halves[1], "", 1) == 1);
    for (int i = 0; i < SENDERS; i++)
        drain(outlets[i][0]);
    for (int i = 0; i < WAITERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
