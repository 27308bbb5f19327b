/* Divides one thread's time among the stacks on which it was seen. The scheduler's counters say
 * exactly how long the thread ran and how long it waited for a processor, and the rest is blocked.
 * Each kind of time is owed until a sample of that kind comes, so the shares of the kinds do not
 * depend on when the sampler gets to run. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_LEDGER_H
#define TOOLS_CTL_SAMPLING_LINUX_LEDGER_H

#include "tools/ctl/sampling/samples.h"

/* The file "schedstat". The running time of a thread that is on a processor lags by up to a tick.
 */
struct counters {
    uint64_t run_ns, delay_ns;
    uint64_t slices; /* how often it got a processor */
};

/* A thread that was seen blocked or stopped waits for its next processor on that same stack. */
struct queueing {
    uint32_t stack;     /* or 0 once it has had one */
    uint64_t since_ns;  /* when it was first known to wait for one, or 0 */
    uint64_t waited_ns; /* at the least */
    uint64_t own_ns;    /* so much of the wait belongs to the stop */
};

struct ledger {
    struct samples *samples;
    uint32_t thread;
    struct counters counters;
    uint64_t *process_run_ns; /* the sum of the running time that its process's ledgers count */
    uint64_t counted_ns;      /* the moment up to which its time is paid or owed */
    /* By state. STATE_IN_KERNEL has the running time that perf events should have sampled and have
     * not. A debt is negative when samples are ahead of the counters. */
    int64_t owed_ns[STATE_COUNT];
    int64_t carried_ns[STATE_COUNT]; /* what the latest samples left owed, on average */
    uint32_t stacks[STATE_COUNT];    /* the latest for each state, or 0 */
    uint64_t ran_ns;                 /* the running time that has been paid */
    bool was_blocked; /* at its latest sample, and it has not been counted to run since */
    struct queueing queueing;
    uint64_t contended_until_ns;
};

/* Makes the time up to `now_ns` owed. */
void ledger_count(struct ledger *ledger, struct counters counters, uint64_t now_ns,
                  bool has_events);

/* Gives time to a stack, whatever is owed. */
void ledger_give(struct ledger *ledger, uint64_t ns, uint32_t stack, enum thread_state state);

void ledger_move(struct ledger *ledger, enum thread_state from, enum thread_state to, int64_t ns);

/* The thread has stayed blocked on its latest stack until then. */
void ledger_stay_blocked(struct ledger *ledger, uint64_t until_ns);

/* These take a sample. One from perf events stands for the events' period, and one of a young
 * thread for `ns`. */
void ledger_see_blocked(struct ledger *ledger, uint32_t stack);
void ledger_see_running(struct ledger *ledger, uint32_t stack, enum thread_state state);
void ledger_see_preempted(struct ledger *ledger, uint32_t stack);
void ledger_see_young(struct ledger *ledger, uint32_t stack, enum thread_state state, uint64_t ns);
void ledger_see_event(struct ledger *ledger, uint32_t stack, enum thread_state state,
                      uint64_t period_ns);

/* Gives the time that perf events have not sampled to a stack. */
void ledger_see_unsampled(struct ledger *ledger, uint32_t stack, enum thread_state state);

/* The thread has waited `ns` for a processor on this stack, and a stop has followed. If the wait
 * had begun before the moment of the sample, it also stands for the short ones that no round meets.
 */
void ledger_see_delay(struct ledger *ledger, uint32_t stack, uint64_t ns, bool is_sample);

/* Whether a thread that is ready to run has yet to leave the stack on which it was last seen. Call
 * it after ledger_count. */
bool ledger_still_queues(struct ledger *ledger);

/* Whether the thread has lately had a long wait for a processor. */
static inline bool ledger_is_contended(const struct ledger *ledger)
{
    return ledger->counted_ns < ledger->contended_until_ns;
}

/* Pays all that is owed to the latest stacks. */
void ledger_settle(struct ledger *ledger);

/* Whether so many periods are owed. */
static inline bool ledger_owes(const struct ledger *ledger, enum thread_state state,
                               int64_t periods)
{
    return ledger->owed_ns[state] >= periods * (int64_t)ledger->samples->period_ns;
}

#endif
