// Threads run outside traced functions in every way there is: 400 ms of CPU time in all, beside
// 200 ms inside them. The argument names what happens before that, or afterwards.
//: flags -pthread
#include "../program.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <trace/trace.h>
#include <unistd.h>

static pthread_barrier_t done;

NOINLINE static void work(long long ns)
{
    burn_cpu_ns(ns);
}

NOINLINE static void marker(void)
{
    WORK();
}

PLAIN static void *third_party(void *argument)
{
    pthread_setname_np(pthread_self(), "third-party");
    burn_cpu_ns(100 * MS);
    pthread_barrier_wait(&done);
    pause();
    return argument;
}

PLAIN static void *event_loop(void *argument)
{
    pthread_setname_np(pthread_self(), "loop");
    burn_cpu_ns(50 * MS);
    for (int i = 0; i < 50; i++) {
        work(2 * MS);
        burn_cpu_ns(3 * MS);
        sleep_ns(MS);
    }
    return argument;
}

// Most of these come and go without the writer seeing them.
PLAIN static void *brief(void *argument)
{
    burn_cpu_ns(4 * MS);
    return argument;
}

PLAIN static void run_thread(void *(*function)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

PLAIN static void run_ended_threads(void)
{
    run_thread(event_loop);
    for (int i = 0; i < 25; i++)
        run_thread(brief);
}

// A snapshot makes the writer read the clocks now.
PLAIN static void read_clocks(void)
{
    CHECK(trace_snapshot("snapshot.trc") == 0);
}

int main(int count, char **arguments)
{
    const char *way = count > 1 ? arguments[1] : "";
    if (strcmp(way, "pause") == 0) {
        trace_stop();
        run_ended_threads();
        work(50 * MS);
        trace_start();
    } else if (strcmp(way, "window") == 0) {
        run_ended_threads();
        read_clocks();
        marker();
        read_clocks();
    } else if (strcmp(way, "flood") == 0) {
        run_ended_threads();
        for (int i = 0; i < 5000000; i++)
            marker();
        read_clocks();
    }

    pthread_t thread;
    pthread_barrier_init(&done, NULL, 2);
    CHECK(pthread_create(&thread, NULL, third_party, NULL) == 0);
    pthread_barrier_wait(&done);
    run_ended_threads();
    work(100 * MS);

    if (strcmp(way, "kill") == 0) {
        read_clocks();
        raise(SIGKILL);
    }
    printf("%lld\n", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
