// Calls that are slow for different reasons. The argument names the one to make.
#include "../program.h"

#include <glob.h>
#include <string.h>
#include <trace/trace.h>

SHARED int has_snapshot(void)
{
    glob_t found;
    if (glob("*.snapshot-*.trc", 0, NULL, &found) != 0)
        return 0;
    globfree(&found);
    return 1;
}

// Nearly all of this call is spent waiting for the writer.
NOINLINE static void handle_stall(void)
{
    for (long long end_ns = now_ns() + 2000 * MS; now_ns() < end_ns;)
        CHECK(trace_snapshot("asked") == 0);
}

NOINLINE static void handle_sleep(void)
{
    sleep_ns(1200 * MS);
}

NOINLINE static void handle_work(void)
{
    burn_cpu_ns(150 * MS);
}

NOINLINE static void handle_spin(void)
{
    while (!has_snapshot())
        burn_cpu_ns(10 * MS);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "stall") == 0)
        handle_stall();
    if (strcmp(argv[1], "sleep") == 0)
        handle_sleep();
    if (strcmp(argv[1], "spin") == 0)
        handle_spin();
    handle_work();
    while (!has_snapshot())
        sleep_ns(10 * MS);
    return 0;
}
