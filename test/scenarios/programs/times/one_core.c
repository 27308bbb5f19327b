// The program and the writer take turns on one core. The bound comes from the program's own clocks.
#include "../program.h"

#include <dirent.h>
#include <sched.h>

NOINLINE static void tiny(void)
{
    WORK();
}

NOINLINE static void busy(void)
{
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 200 * MS)
        for (int i = 0; i < 100000; i++)
            tiny();
}

PLAIN static long long writer_ns(void)
{
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

PLAIN static long long waited_ns(void)
{
    return now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(threads));)
        CHECK(sched_setaffinity((pid_t)strtol(entry->d_name, NULL, 10), sizeof one, &one) == 0);

    long long waited_before_ns = waited_ns(), writer_before_ns = writer_ns();
    busy();
    long long ours_ns = writer_ns() - writer_before_ns;
    CHECK(ours_ns > 5 * MS);
    EXPECT("range busy preempted_ns 0 %lld", waited_ns() - waited_before_ns - ours_ns * 2 / 3);
}
