// `cycle MS US PHASE...` goes through its phases again and again for MS milliseconds, US
// microseconds each, in step with the clock. It then prints how many nanoseconds each took by its
// own clock, and for how many it did not run while it was asleep.
#include "../program.h"

#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static NOINLINE void work_until(long long end_ns)
{
    while (now_ns() < end_ns)
        for (int i = 0; i < 1000; i++)
            WORK();
}

static NOINLINE void first(long long end_ns)
{
    work_until(end_ns);
    WORK();
}

static NOINLINE void second(long long end_ns)
{
    work_until(end_ns);
    KEEP(end_ns);
}

static NOINLINE void kernel(long long end_ns)
{
    char bytes[4096];
    while (now_ns() < end_ns)
        CHECK(getrandom(bytes, sizeof bytes, 0) == sizeof bytes);
}

// Makes a short system call every few microseconds.
static NOINLINE void calls(long long end_ns)
{
    while (now_ns() < end_ns) {
        getppid();
        for (int i = 0; i < 1000; i++)
            WORK();
    }
}

static long long waiting_ns;

static NOINLINE void asleep(long long end_ns)
{
    waiting_ns -= now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct timespec end = {(time_t)(end_ns / (1000 * MS)), (long)(end_ns % (1000 * MS))};
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == 0);
    waiting_ns += now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long long end_ns);
    } PHASES[] = {{"first", first},
                  {"second", second},
                  {"kernel", kernel},
                  {"asleep", asleep},
                  {"calls", calls}};
    enum { COUNT = sizeof PHASES / sizeof *PHASES };
    CHECK(argc > 3);
    long long taken_ns[COUNT] = {0}, step_ns = strtoll(argv[2], NULL, 10) * 1000;
    long long at_ns = now_ns(), end_ns = at_ns + strtoll(argv[1], NULL, 10) * MS;
    for (int turn = 0; at_ns < end_ns; turn++) {
        size_t phase = 0;
        while (strcmp(PHASES[phase].name, argv[3 + turn % (argc - 3)]) != 0)
            CHECK(++phase < COUNT);
        PHASES[phase].run(at_ns - at_ns % step_ns + step_ns);
        taken_ns[phase] += now_ns() - at_ns;
        at_ns = now_ns();
    }
    printf("waiting %lld\n", waiting_ns);
    for (size_t i = 0; i < COUNT; i++)
        printf("%s %lld\n", PHASES[i].name, taken_ns[i]);
}
