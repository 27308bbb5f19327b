// A Criterion program. Every test of the suite `failing` is meant to.
//: libraries -lcriterion
#include "../program.h"

#include <trace/criterion.h>

static NOINLINE void compare(void)
{
    WORK();
}

static NOINLINE void scan(size_t size)
{
    while (size--)
        compare();
    WORK();
}

static NOINLINE void all_pairs(size_t size)
{
    while (size--)
        scan(size);
}

static NOINLINE void halves(size_t size)
{
    for (size_t left = size; left > 1; left /= 2)
        scan(size);
}

static NOINLINE void pairs_after_setup(size_t size)
{
    scan(20000);
    all_pairs(size);
}

static NOINLINE void nap(long long ns)
{
    sleep_ns(ns);
}

static NOINLINE void nap_below(void)
{
    nap(MS);
    WORK();
}

SHARED trace_capture *capture_scan(size_t size)
{
    trace_capture *capture = trace_capture_begin();
    scan(size);
    trace_capture_end(capture);
    return capture;
}

Test(passing, counts)
{
    trace_capture *capture = capture_scan(3);
    cr_assert_calls_eq(capture, "compare", 3);
    cr_expect_calls_eq(capture, "scan", 1, "unseen");
    cr_assert_calls_leq(capture, "compare", 3);
    cr_expect_calls_leq(capture, "compare", 4, "unseen %d", 1);
    cr_assert_not_called(capture, "nap");
    cr_expect_not_called(capture, "compare/scan", "unseen");
    trace_capture_destroy(capture);
}

// The mean would be over the budget.
Test(passing, times)
{
    int runs = 0;
    cr_assert_inclusive_lt(nap(runs++ ? 0 : 600 * MS), "nap", TRACE_MS(50));
    cr_assert_eq(runs, TRACE_REPEATS);
    cr_expect_exclusive_lt(nap_below(), "nap_below", TRACE_US(900));
}

Test(passing, growth)
{
    cr_assert_growth(scan, "scan", TRACE_O_1, (1, 100));
    cr_assert_growth(halves, "scan", TRACE_O_LOG_N, (16, 100, 1024));
    cr_assert_growth(scan, "compare", TRACE_O_N, (10, 100, 1000));
    cr_expect_growth(halves, "compare", TRACE_O_N_LOG_N, (16, 100, 1024));
    cr_expect_growth(all_pairs, "compare", TRACE_O_N2, (10, 40, 160), "unseen");
    cr_expect_growth(all_pairs, "compare", TRACE_O_N3, (10, 40));
}

Test(failing, counts)
{
    trace_capture *capture = capture_scan(3);
    cr_expect_calls_eq(capture, "compare", 4, "message %d of %s", 1, "mine");
    cr_expect_calls_leq(capture, "compare", 2);
    cr_expect_not_called(capture, "scan");
    cr_expect_not_called(capture, "compaer");
    cr_expect_calls_eq(capture, "strlen*", -1);
    cr_assert_calls_leq(capture, "nanosleep", 100);
    cr_expect_calls_eq(capture, "compare", 777);
}

Test(failing, times)
{
    cr_expect_inclusive_lt(nap_below(), "nap_below", TRACE_US(500));
    cr_expect_exclusive_lt(nap_below(), "nap", TRACE_US(250));
    cr_assert_inclusive_lt(scan(1), "nap", TRACE_MS(1000));
}

Test(failing, growth)
{
    cr_expect_growth(all_pairs, "compare", TRACE_O_N_LOG_N, (16, 64));
    cr_expect_growth(halves, "compare", TRACE_O_N, (32, 1024));
    cr_expect_growth(pairs_after_setup, "compare", TRACE_O_N, (1, 200, 800));
    cr_expect_growth(scan, "nap", TRACE_O_N, (1, 2));
    cr_assert_growth(scan, "compare", TRACE_O_N, (100, 110));
}

static NOINLINE void recurse(int levels)
{
    if (levels)
        recurse(levels - 1);
    WORK();
}

Test(failing, large_tree)
{
    trace_capture *capture = trace_capture_begin();
    recurse(5000);
    cr_assert_calls_eq(capture, "recurse", 1, "%3000s", "long");
}

static NOINLINE void buried(int levels)
{
    if (levels)
        buried(levels - 1);
    else
        scan(7);
    WORK();
}

// The asserted function comes last in a tree of over 300 rows, and lies deep in it.
Test(failing, buried_function)
{
    trace_capture *capture = trace_capture_begin();
    recurse(300);
    scan(2);
    buried(40);
    cr_assert_calls_eq(capture, "compare", 1);
}
