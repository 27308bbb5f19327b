#include "tools/analysis/model/slowdown.h"

#include "core/base/arithmetic.h"

/* The most that tracing may have added to a running time. */
static uint64_t added_ns(const struct times *times)
{
    return less(times->raw_ns, times->net_ns) + margins_within(times->margins, times).below_ns;
}

static double added_share(const struct times *times)
{
    uint64_t running_ns = less(times->raw_ns, times->waiting_ns);
    return running_ns ? (double)added_ns(times) / (double)running_ns : 0;
}

struct slowdown profile_slowdown(const struct profile *profile)
{
    struct slowdown slowdown = {0};
    for (size_t i = 0; i < profile->thread_count; i++)
        slowdown.threads +=
            profile->threads[i].untraced ? 0 : greatest(profile->threads[i].members, 1);
    for (size_t i = 0; i < profile->process_count; i++) {
        struct times times = times_of_totals(&profile->processes[i].totals);
        times_add(&slowdown.all, &times);
        slowdown.threads += profile->processes[i].unlisted_threads;
    }
    return slowdown;
}

static uint64_t share_of(uint64_t ns, double share)
{
    return share < 1 ? least((uint64_t)((double)ns * share), ns) : ns;
}

/* The cost may all be in one thread, and every other thread may wait for that one. */
uint64_t slowdown_waiting_ns(const struct slowdown *slowdown, const struct times *times)
{
    uint64_t own_ns =
        share_of(least(times->waiting_parts.preempted, times->waiting_ns), added_share(times));
    uint64_t ns = share_of(times->waiting_ns - own_ns,
                           added_share(&slowdown->all) * (double)slowdown->threads);
    uint64_t most_ns;
    if (__builtin_mul_overflow(added_ns(&slowdown->all), less(slowdown->threads, 1), &most_ns))
        most_ns = UINT64_MAX;
    return own_ns + least(ns, most_ns);
}
