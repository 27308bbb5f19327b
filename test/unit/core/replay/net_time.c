#include "core/replay/net_time.h"

#include <criterion/criterion.h>

/* A thread makes 1,000 untimed calls, whose hooks were sampled at 10 ns each. */
static struct times times_with_work(uint64_t work_ns)
{
    struct timing timing = {
        .span_ticks = 1, .span_ns = 1, .untimed_ticks = 10, .sampled.hits = 10000};
    struct replay_totals totals = {.ticks = 10000 + work_ns, .calls = 1000, .untimed_calls = 1000};
    return net_time_of_thread(&timing, &totals);
}

Test(net_time, hooks_that_leave_little_time_may_have_hidden_work)
{
    for (uint64_t work_ns = 0; work_ns <= 1000; work_ns += 500) {
        struct times times = times_with_work(work_ns);
        cr_expect_eq(times.net_ns, work_ns);
        cr_expect_eq(times.net_ns + times.margins.above_ns, 1500);
    }
}

Test(net_time, hooks_that_leave_much_time_add_only_their_doubt)
{
    struct times times = times_with_work(5000);
    cr_expect_eq(times.net_ns, 5000);
    cr_expect(times.margins.above_ns >= 300 && times.margins.above_ns <= 400);
}
