// Sends large blocks to a thread of its own in every blocking way, until its input ends. It fails
// if a count is short or a byte is wrong. Meanwhile it gets a signal that it ignores.
#include "../program.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BYTES = 1 << 20, PIECES = 100, PIECE_BYTES = 9973 };

static char sent[BYTES], received[BYTES];
static int pipes[2], sockets[2], datagrams[2];

static void cut_up(void *block, struct iovec *pieces)
{
    for (size_t i = 0; i < PIECES; i++)
        pieces[i] = (struct iovec){(char *)block + i * PIECE_BYTES,
                                   i < PIECES - 1 ? PIECE_BYTES : BYTES - i * PIECE_BYTES};
}

// Each piece is a datagram.
static struct mmsghdr *batch_of(struct iovec *pieces, struct mmsghdr *batch)
{
    for (size_t i = 0; i < PIECES; i++)
        batch[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &pieces[i], .msg_iovlen = 1}};
    return batch;
}

static void read_block(int from)
{
    for (ssize_t done = 0, bytes; done < BYTES; done += bytes)
        CHECK((bytes = read(from, received + done, (size_t)(BYTES - done))) > 0);
}

static void *receive(void *unused)
{
    struct iovec pieces[PIECES];
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = PIECES};
    cut_up(received, pieces);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (unsigned turn = 0;; turn = (turn + 1) % 7) {
        if (turn < 3)
            read_block(pipes[0]);
        else if (turn == 6)
            CHECK(recvmmsg(datagrams[0], batch_of(pieces, (struct mmsghdr[PIECES]){0}), PIECES, 0,
                           NULL) == PIECES);
        else if (turn == 3)
            CHECK(recvmsg(sockets[0], &message, MSG_WAITALL) == BYTES);
        else
            CHECK(recv(sockets[0], received, BYTES, MSG_WAITALL) == BYTES);
        CHECK(memcmp(sent, received, BYTES) == 0);
        memset(received, 0, BYTES);
    }
    return unused;
}

NOINLINE static void send_blocks(int file)
{
    struct iovec pieces[PIECES];
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = PIECES};
    cut_up(sent, pieces);
    CHECK(write(pipes[1], sent, BYTES) == BYTES);
    CHECK(writev(pipes[1], pieces, PIECES) == BYTES);
    CHECK(pwritev2(pipes[1], pieces, PIECES, -1, 0) == BYTES);
    CHECK(send(sockets[1], sent, BYTES, 0) == BYTES);
    CHECK(sendmsg(sockets[1], &message, 0) == BYTES);
    CHECK(sendfile(sockets[1], file, &(off_t){0}, BYTES) == BYTES);
    CHECK(sendmmsg(datagrams[1], batch_of(pieces, (struct mmsghdr[PIECES]){0}), PIECES, 0) ==
          PIECES);
    static char noise[BYTES / 16];
    CHECK(getrandom(noise, sizeof noise, 0) == sizeof noise);
}

int main(void)
{
    int file = memfd_create("block", 0);
    for (size_t i = 0; i < BYTES; i++)
        sent[i] = (char)(i % 251);
    CHECK(write(file, sent, BYTES) == BYTES);
    CHECK(pipe(pipes) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, datagrams) == 0);
    CHECK(pthread_create(&(pthread_t){0}, NULL, receive, NULL) == 0);
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 700}, {0, 700}}, NULL);
    puts("started");
    fflush(stdout);
    while (poll(&(struct pollfd){0, POLLIN, 0}, 1, 0) == 0)
        send_blocks(file);
}
