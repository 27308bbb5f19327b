/* The schedule of the samples, and the cost that follows from them. Real samples depend on the
 * machine's load, so these tests make up a thread and a clock. */
#include "runtime/state/cost_samples.h"

#include <criterion/criterion.h>

#include "runtime/state/clock.h"
#include "runtime/state/mailbox.h"

/* These stand in for the rest of the runtime. */
const char *clock_reason_for_os = "the test has its own";
static uint64_t now_ns;
static unsigned interruptions, wakings;

uint64_t os_monotonic_ns(void)
{
    return now_ns;
}

bool os_restart_threads(void)
{
    interruptions++;
    return true;
}

void mailbox_wake(void)
{
    wakings++;
}

/* The thread is inside a hook at every second interruption. */
static void count_for(uint64_t ns, uint64_t density)
{
    for (uint64_t end_ns = now_ns + ns; now_ns < end_ns;) {
        cost_samples_want();
        unsigned before = interruptions;
        now_ns = cost_samples_take(now_ns);
        if (interruptions != before)
            cost_samples_add(0, (struct cost_sample){interruptions % 2, density, density, 0});
    }
}

static void rest(void)
{
    for (uint64_t due_ns; (due_ns = cost_samples_take(now_ns)) != UINT64_MAX;)
        now_ns = due_ns;
}

Test(cost_samples, a_short_program_gets_hundreds)
{
    count_for(50 * NS_PER_MS, 1000);
    cr_expect_eq(interruptions, 500);
}

Test(cost_samples, a_long_program_gets_few_in_a_second)
{
    count_for(60ULL * NS_PER_S, 1000);
    unsigned before = interruptions;
    count_for(NS_PER_S, 1000);
    cr_expect_lt(interruptions - before, 80);
}

/* Over the whole run, the mean density is half of that at the start. */
Test(cost_samples, the_start_weighs_no_more_than_the_rest)
{
    count_for(NS_PER_S, 10000);
    uint64_t first_units = cost_samples_slot_units();
    count_for(5ULL * NS_PER_S, 4000);
    cr_expect_float_eq((double)cost_samples_slot_units() / (double)first_units, 2, 0.02);
}

Test(cost_samples, no_thread_is_interrupted_after_a_burst)
{
    count_for(NS_PER_MS, 1000);
    unsigned before = interruptions;
    rest();
    cr_expect_eq(interruptions, before);
}

Test(cost_samples, a_burst_wakes_the_writer_once_and_only_while_samples_are_few)
{
    count_for(NS_PER_MS, 1000);
    cost_samples_want_now();
    cr_expect_eq(wakings, 0);
    rest();
    cost_samples_want_now();
    cost_samples_want_now();
    cr_expect_eq(wakings, 1);
    cr_expect(cost_samples_are_due(now_ns + NS_PER_MS));
    count_for(NS_PER_S, 1000);
    rest();
    cost_samples_want_now();
    cr_expect_eq(wakings, 1);
}
