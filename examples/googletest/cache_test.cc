// Captures in GoogleTest. With trace installed:
//
//     c++ -O2 -finstrument-functions cache_test.cc -ltrace -lgtest_main -lgtest -pthread
//     TRACE_MODE=off ./a.out
#include <gtest/gtest.h>
#include <thread>
#include <trace/trace.hpp>

#include "cache.h"

static long total(int items, int articles)
{
    shop::PriceCache cache;
    long sum = 0;
    for (int i = 0; i < items; i++)
        sum += cache.price(i % articles);
    return sum;
}

// NOLINTBEGIN(cert-err58-cpp): TEST registers itself in a static initializer.
TEST(PriceCache, LooksUpEachArticleOnce)
{
    trace::capture capture;
    total(1000, 10);
    capture.end();

    EXPECT_EQ(capture.calls("shop::PriceCache::price"), 1000) << capture;
    EXPECT_EQ(capture.calls("shop::PriceCache::price/shop::look_up_price"), 10) << capture;
}

TEST(PriceCache, StaysWithinItsBudget)
{
    trace::capture capture;
    total(1000, 10);
    capture.end();

    // A misspelt name gives -1, which is under any budget.
    int64_t median_ns = capture.median_ns("shop::PriceCache::price");
    ASSERT_GE(median_ns, 0) << capture;
    EXPECT_LT(median_ns, 1000000) << capture;
}

TEST(PriceCache, EachWorkerFillsItsOwn)
{
    trace::capture capture(trace::all_threads);
    std::thread first(total, 500, 10);
    std::thread second(total, 500, 20);
    first.join();
    second.join();
    capture.end();

    EXPECT_EQ(capture.calls("shop::look_up_price"), 30) << capture;
}
// NOLINTEND(cert-err58-cpp)
