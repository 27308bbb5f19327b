// Threads wait in the calls that the kernel would start again with their whole timeout. Each checks
// that its wait ends as one that has run out of time, and not early. The last makes the file
// `over`.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <time.h>

#include "serving.h"

enum { WAITERS = 6, TIMEOUT_MS = 400 };

static const struct timespec timeout = {0, TIMEOUT_MS * 1000000L};

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int with_timeout(int socket, int option)
{
    CHECK(!setsockopt(socket, SOL_SOCKET, option, &(struct timeval){0, TIMEOUT_MS * 1000L},
                      sizeof(struct timeval)));
    return socket;
}

static int times_out_on_semaphore(void)
{
    int id = semget(IPC_PRIVATE, 1, 0600);
    int is_right = semtimedop(id, &(struct sembuf){0, -1, 0}, 1, &timeout) == -1 && errno == EAGAIN;
    return semctl(id, 0, IPC_RMID) == 0 && is_right;
}

static int times_out(long kind)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    switch (kind) {
    case 0:
        return sigtimedwait(&(sigset_t){0}, NULL, &timeout) == -1 && errno == EAGAIN;
    case 1:
        return epoll_pwait2(epoll_create1(0), &(struct epoll_event){0}, 1, &timeout, NULL) == 0;
    case 2:
        return times_out_on_semaphore();
    case 3:
        return read(with_timeout(ends[0], SO_RCVTIMEO), &(char){0}, 1) == -1 && errno == EAGAIN;
    case 4:
        while (send(ends[0], "", 1, MSG_DONTWAIT) == 1)
            continue;
        return send(with_timeout(ends[0], SO_SNDTIMEO), "", 1, 0) == -1 && errno == EAGAIN;
    default:
        ends[0] = with_timeout(socket(AF_UNIX, SOCK_STREAM, 0), SO_RCVTIMEO);
        CHECK(!bind(ends[0], &(struct sockaddr){AF_UNIX, ""}, sizeof(sa_family_t)) &&
              !listen(ends[0], 1));
        return accept(ends[0], NULL, NULL) == -1 && errno == EAGAIN;
    }
}

static void *waiter(void *kind)
{
    static _Atomic int ended;
    double start_ms = now_ms();
    CHECK(times_out((long)kind));
    CHECK(now_ms() - start_ms > TIMEOUT_MS * 0.75);
    if (++ended == WAITERS)
        CHECK(creat("over", 0600) >= 0);
    return NULL;
}

int main(void)
{
    for (long kind = 0; kind < WAITERS; kind++)
        start_thread(waiter, (void *)kind);
    serve(NULL);
    return 0;
}
