// Each function has one kind of OpenMP region, in which two threads use 20 ms of CPU time each.
//: flags -fopenmp
//: environment OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
//: calls step 16
#include "../program.h"

#include <stdatomic.h>

static _Atomic int arrivals, sum;

NOINLINE static void step(int amount)
{
    sum += amount;
}

// Waits for the other thread, so that neither takes both parts of a region.
PLAIN static void part(int amount)
{
    int goal = arrivals++ / 2 * 2 + 2;
    while (arrivals < goal)
        sleep_ns(MS);
    burn_cpu_ns(20 * MS);
    step(amount);
}

#define PRAGMA(text) _Pragma(#text)
#define LOOP(name, kind)                                                                           \
    NOINLINE static void name(void)                                                                \
    {                                                                                              \
        PRAGMA(omp parallel for schedule(kind))                                                    \
        for (int i = 3; i < 10; i += 5)                                                            \
            part(i);                                                                               \
    }

LOOP(in_static_loop, static)
LOOP(in_dynamic_loop, dynamic)
LOOP(in_guided_loop, guided)
LOOP(in_runtime_loop, runtime)
LOOP(in_monotonic_loop, monotonic : dynamic)

NOINLINE static void in_region(void)
{
#pragma omp parallel
    part(100);
}

NOINLINE static void in_sections(void)
{
#pragma omp parallel sections
    {
#pragma omp section
        part(1000);
#pragma omp section
        part(2000);
    }
}

NOINLINE static int in_reduction(void)
{
    int total = 0;
#pragma omp parallel reduction(task, + : total)
    {
        part(10000);
#pragma omp task in_reduction(+ : total)
        total += 7;
    }
    return total;
}

int main(void)
{
    in_static_loop();
    in_dynamic_loop();
    in_guided_loop();
    in_runtime_loop();
    in_monotonic_loop();
    in_region();
    in_sections();
    CHECK(in_reduction() == 14);
    CHECK(sum == 5 * 11 + 200 + 3000 + 20000);
    return 0;
}
