#include "tools/ctl/sampling/linux/brief.h"

#include <time.h>

#include "core/base/arithmetic.h"
#include "tools/platform/clock.h"

/* A thread is young from its birth until it has run for so long. */
enum { YOUNG_PERIODS = 4 };

/* When brief threads have got so much more than they ran, a sample stands for half a period. */
enum { HALVING_PERIODS = 8 };

/* Chance does not keep brief threads from being found for so long. */
enum { MOST_MISSED_PERIODS = 16 };

static bool has_grown(const struct ledger *ledger)
{
    uint64_t most_ns = YOUNG_PERIODS * ledger->samples->period_ns;
    return ledger->ran_ns >= most_ns || ledger->counters.run_ns >= most_ns;
}

void brief_read_clock(struct missed_time *missed, struct process_time *time, pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    time->is_due = false;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return;
    int64_t ns = used.tv_sec * (int64_t)NS_PER_S + used.tv_nsec - (int64_t)time->counted_ns;
    missed->running_ns += time->is_read ? ns - time->uncounted_ns : 0;
    time->uncounted_ns = ns;
    time->is_read = true;
}

void brief_see(const struct missed_time *missed, struct ledger *ledger, struct youth *youth,
               uint32_t stack, enum thread_state state)
{
    uint64_t period_ns = ledger->samples->period_ns;
    uint64_t excess_ns = missed->running_ns < 0 ? (uint64_t)-missed->running_ns : 0;
    uint64_t ns = (uint64_t)((double)period_ns /
                             (1 + (double)excess_ns / (double)period_ns / HALVING_PERIODS));
    ledger_see_young(ledger, stack, state, ns);
    ledger->samples->doubt_ns -= (int64_t)(period_ns - ns);
    youth->is_young = !has_grown(ledger);
}

/* What is made up beyond chance is the beginning of threads, which no stop can reach. */
static void make_up(struct ledger *ledger, int64_t *missed_ns, enum thread_state state)
{
    uint32_t stack = ledger->stacks[STATE_RUNNING];
    if (*missed_ns <= (stack ? 0 : MOST_MISSED_PERIODS * (int64_t)ledger->samples->period_ns))
        return;
    ledger_give(ledger, (uint64_t)*missed_ns,
                stack ? stack : samples_unknown_stack(ledger->samples), state);
    ledger->samples->doubt_ns += state == STATE_PREEMPTED ? 0 : *missed_ns;
    *missed_ns = 0;
}

void brief_settle(struct missed_time *missed, struct process_time *time, struct ledger *ledger,
                  const struct youth *youth)
{
    const struct seen_thread *seen = samples_thread(ledger->samples, ledger->thread);
    const uint32_t *stacks = ledger->stacks;
    uint64_t given_ns = seen->until_ns - seen->start_ns;
    if (has_grown(ledger)) {
        ledger_settle(ledger);
    } else if (youth->run_ns) {
        missed->running_ns += (int64_t)(youth->run_ns - ledger->ran_ns);
        missed->preempted_ns += (int64_t)(less(youth->end_ns, seen->start_ns + youth->run_ns) -
                                          (given_ns - ledger->ran_ns));
    } else {
        /* The chance to find a thread is its life divided by the gap. */
        uint64_t lacking_ns = less(youth->listing_gap_ns, given_ns);
        if (stacks[STATE_BLOCKED] && !stacks[STATE_RUNNING])
            ledger_give(ledger, lacking_ns, stacks[STATE_BLOCKED], STATE_BLOCKED);
        else if (!ledger->counters.slices)
            missed->preempted_ns += (int64_t)lacking_ns;
        else if (!time)
            missed->running_ns += (int64_t)lacking_ns;
        if (time) {
            missed->running_ns += (int64_t)(ledger->counters.run_ns - ledger->ran_ns);
            time->is_due = true;
        }
    }
    make_up(ledger, &missed->preempted_ns, STATE_PREEMPTED);
    make_up(ledger, &missed->running_ns,
            stacks[STATE_RUNNING] == stacks[STATE_IN_KERNEL] ? STATE_IN_KERNEL : STATE_RUNNING);
}
