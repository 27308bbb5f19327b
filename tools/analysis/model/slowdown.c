#include "tools/analysis/model/slowdown.h"

#include "core/base/arithmetic.h"

/* The share of a thread counts if tracing has cost it so much of what it cost any. */
enum { NOTABLE_PARTS = 32 };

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
    uint64_t all_ns = 0, greatest_ns = 0;
    for (size_t i = 0; i < profile->thread_count; i++) {
        struct times times = times_of_totals(&profile->threads[i].totals);
        all_ns += added_ns(&times);
        greatest_ns = greatest(greatest_ns, added_ns(&times));
    }
    for (size_t i = 0; i < profile->thread_count; i++) {
        struct times times = times_of_totals(&profile->threads[i].totals);
        if (added_ns(&times) > greatest_ns / NOTABLE_PARTS && added_share(&times) > slowdown.share)
            slowdown.share = added_share(&times);
        uint64_t others_ns;
        if (__builtin_mul_overflow(all_ns, greatest(profile->threads[i].members, 1), &others_ns))
            others_ns = UINT64_MAX;
        slowdown.most_ns += least(times.waiting_ns, others_ns - added_ns(&times));
    }
    return slowdown;
}

static uint64_t share_of(uint64_t ns, double share)
{
    return share < 1 ? least((uint64_t)((double)ns * share), ns) : ns;
}

uint64_t slowdown_waiting_ns(struct slowdown slowdown, const struct times *times)
{
    uint64_t own_ns =
        share_of(least(times->waiting_parts.preempted, times->waiting_ns), added_share(times));
    return own_ns + least(share_of(times->waiting_ns - own_ns, slowdown.share), slowdown.most_ns);
}
