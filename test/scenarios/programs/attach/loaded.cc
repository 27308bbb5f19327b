// A server under load, whose threads check every result. They run small functions, allocate, throw,
// start threads and take a timer's signals, while others pass requests through epoll. The argument
// is the number of microseconds that each rests between rounds.
#include <atomic>
#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <vector>

#include "serving.h"

static std::atomic<bool> is_over;
static unsigned rest_us;
static int requests[2];

WHOLE unsigned mix(unsigned value)
{
    return value * 2654435761u + 1;
}

WHOLE unsigned turn(unsigned value)
{
    return value & 1 ? mix(value >> 1) : value * 3;
}

WHOLE double halve(double value)
{
    return value / 2 + 1;
}

WHOLE unsigned compute(unsigned rounds)
{
    unsigned value = 1;
    double sum = 0;
    for (unsigned i = 0; i < rounds; i++) {
        value = turn(value + i);
        sum = halve(sum + value);
    }
    return value + (unsigned)sum;
}

WHOLE void fail(const std::vector<unsigned> &values)
{
    throw std::length_error(std::to_string(values.size()));
}

WHOLE void *answer(void *expected)
{
    CHECK(compute(100) == *(unsigned *)expected);
    return nullptr;
}

static void block_timer(int how)
{
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    pthread_sigmask(how, &timer, nullptr);
}

static unsigned short_result, long_result;

WHOLE void on_timer(int)
{
    CHECK(compute(100) == short_result);
}

WHOLE void *computer(void *)
{
    while (!is_over) {
        block_timer(SIG_UNBLOCK);
        errno = EDOM;
        CHECK(compute(20000) == long_result && errno == EDOM);
        block_timer(SIG_BLOCK);
        CHECK(!rest_us || usleep(rest_us) == 0);
    }
    return nullptr;
}

WHOLE void *thrower(void *)
{
    for (size_t size = 1; !is_over; size = size % 5000 + 7) {
        try {
            fail(std::vector<unsigned>(size));
        } catch (const std::length_error &error) {
            CHECK(error.what() == std::to_string(size));
        }
        pthread_join(start_thread(answer, &short_result), nullptr);
        CHECK(!rest_us || usleep(rest_us) == 0);
    }
    return nullptr;
}

WHOLE void *responder(void *)
{
    int poller = epoll_create1(0);
    epoll_event event = {EPOLLIN, {nullptr}};
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, requests[0], &event) == 0);
    for (unsigned value;;) {
        CHECK(epoll_wait(poller, &event, 1, -1) == 1);
        if (read(requests[0], &value, sizeof value) == 0)
            return nullptr;
        value = mix(value);
        CHECK(write(requests[0], &value, sizeof value) == sizeof value);
    }
}

WHOLE void *client(void *)
{
    for (unsigned value = 0, reply; !is_over; value++) {
        CHECK(write(requests[1], &value, sizeof value) == sizeof value);
        CHECK(read(requests[1], &reply, sizeof reply) == sizeof reply && reply == mix(value));
        CHECK(!rest_us || usleep(rest_us) == 0);
    }
    close(requests[1]);
    return nullptr;
}

int main(int argc, char **argv)
{
    rest_us = argc > 1 ? (unsigned)strtoul(argv[1], nullptr, 10) : 0;
    short_result = compute(100);
    long_result = compute(20000);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, requests) == 0);
    block_timer(SIG_BLOCK);
    signal(SIGALRM, on_timer);
    itimerval often = {{0, 200}, {0, 200}};
    setitimer(ITIMER_REAL, &often, nullptr);
    std::vector<pthread_t> threads;
    for (auto run : {computer, computer, computer, thrower, responder, client})
        threads.push_back(start_thread(run, nullptr));
    serve(nullptr);
    is_over = true;
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
    return 0;
}
