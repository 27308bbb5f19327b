// More threads are busy than the writer can serve, so they encode their own chunks. Meanwhile the
// program does what takes their encoders away again. Each stage lasts until the live file counts
// some more such chunks, and calls a function that no encoder has met before.
//: path main 1
#include "../../../../core/format/live.h"
#include "../program.h"

#include <pthread.h>
#include <signal.h>
#include <trace/capture.h>
#include <trace/trace.h>
#ifndef _WIN32
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

enum { THREADS = 12, STAGES = 4, CHUNKS_IN_STAGE = 6, CAPTURED_ROUNDS = 100000 };

static _Atomic int stage, finished;
static _Atomic long rounds[STAGES], signals;
static _Atomic int wants_capture;

NOINLINE static double halve(double number)
{
    WORK();
    return number / 2;
}

#define STEP(name)                                                                                 \
    NOINLINE static double name(double a, double b)                                                \
    {                                                                                              \
        return halve(a) + halve(b);                                                                \
    }
STEP(step_0)
STEP(step_1)
STEP(step_2)
STEP(step_3)
static double (*const volatile steps[STAGES])(double, double) = {step_0, step_1, step_2, step_3};

PLAIN static void make_rounds(int which, long count)
{
    for (long i = 0; i < count; i++)
        CHECK(steps[which]((double)i, (double)i + 2) == (double)i + 1);
    rounds[which] += count;
}

PLAIN static void capture_rounds(int which)
{
    trace_capture *capture = trace_capture_begin();
    make_rounds(which, CAPTURED_ROUNDS);
    trace_capture_end(capture);
    long long calls = trace_capture_calls(capture, "halve");
    CHECK(calls == 2 * CAPTURED_ROUNDS || !trace_is_hooked((const void *)halve));
    trace_capture_destroy(capture);
}

static void *worker(void *unused)
{
    for (int which; (which = stage) < STAGES;) {
        make_rounds(which, 1000);
        if (wants_capture && atomic_exchange(&wants_capture, 0))
            capture_rounds(which);
    }
    finished++;
#ifdef KILLED
    sleep_ns(100000 * MS);
#endif
    return unused;
}

// -1 if the program is not traced.
PLAIN static long long delivered_chunks(void)
{
    struct live_header header;
    FILE *file = fopen("out.trc.live", "rb");
    if (!file)
        return -1;
    CHECK(fread(&header, sizeof header, 1, file) == 1);
    fclose(file);
    return (long long)header.delivered_chunks;
}

PLAIN static void end_stage(void)
{
    long long first = delivered_chunks();
    while (!rounds[stage] || (first >= 0 && delivered_chunks() < first + CHUNKS_IN_STAGE))
        sleep_ns(MS);
    stage++;
}

#ifndef _WIN32
NOINLINE static void on_alarm(int number)
{
    signals += number == SIGALRM;
}

PLAIN static void disturb(void)
{
    pid_t child = fork();
    if (!child)
        _exit(0);
    CHECK(waitpid(child, NULL, 0) == child);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    end_stage();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}
#else
#define disturb end_stage
#endif

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, worker, NULL) == 0);
    end_stage();
    disturb();
    wants_capture = 1;
    end_stage();
    CHECK(trace_snapshot("snapshot") == 0 || delivered_chunks() < 0);
    end_stage();
    while (finished < THREADS)
        sleep_ns(MS);
#ifndef KILLED
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
#endif
    for (int i = 0; i < STAGES; i++) {
        EXPECT("path worker;step_%d %ld", i, rounds[i]);
        EXPECT("path worker;step_%d;halve %ld", i, 2 * rounds[i]);
    }
    EXPECT("path worker %d", THREADS);
    if (signals)
        EXPECT("calls on_alarm %ld", signals);
#ifdef KILLED
    raise(SIGKILL);
#endif
    return 0;
}
