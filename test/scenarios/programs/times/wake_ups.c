// A thread that keeps waking up in one function comes to put off reading its CPU clock, as the live
// file shows. Now and then that function computes instead of waiting, which must count as running.
// With LINGER, the writer gets to such a call before the thread enters the function again.
#include "../../../../core/format/live.h"
#include "../program.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { NAP_NS = 100000, SURPRISE_NS = 500000, USUAL_CALLS = 15 };

static const struct live_thread *own;
static uint64_t last_reading_ns;
static long long slept_ns;

PLAIN static const struct live_thread *find_own_record(void)
{
    struct stat status;
    int file = open("out.trc.live", O_RDONLY);
    CHECK(file >= 0 && fstat(file, &status) == 0);
    const char *live = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, file, 0);
    CHECK(live != MAP_FAILED);
    return (const void *)(live + ((const struct live_header *)(const void *)live)->first_thread);
}

PLAIN static long long waited_ns(void)
{
    return now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

NOINLINE static void receive(bool computes)
{
    last_reading_ns = own->cpu_ns;
    long long start_ns = waited_ns();
    if (computes)
        burn_cpu_ns(SURPRISE_NS);
    else
        sleep_ns(NAP_NS);
    slept_ns += waited_ns() - start_ns;
}

PLAIN static void await_writer(void)
{
    while (own->written != own->state >> 32) // live_cursor would be instrumented
        WORK();
}

int main(void)
{
    own = find_own_record();
    bool lingers = getenv("LINGER");
    int surprises = lingers ? 2 : 10;
    long long start_ns = waited_ns();
    for (int left = surprises; left;) {
        for (int i = 0; i < USUAL_CALLS; i++)
            receive(false);
        receive(true);
        if (own->cpu_ns != last_reading_ns)
            continue;
        left--;
        if (lingers)
            await_writer();
    }
    EXPECT("range receive waiting_ns %lld %lld", slept_ns / 2,
           waited_ns() - start_ns + surprises * SURPRISE_NS / 2);
    return 0;
}
