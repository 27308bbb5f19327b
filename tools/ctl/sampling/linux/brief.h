/* Accounts for threads and processes that end before perf events or their counters say much. Each
 * sample of a young thread comes from a stop and stands for one period, so the threads that are
 * found stand for those that are not. What is known to be missed all the same goes to the next
 * brief thread that has a sample. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_BRIEF_H
#define TOOLS_CTL_SAMPLING_LINUX_BRIEF_H

#include <sys/types.h>

#include "tools/ctl/sampling/linux/ledger.h"

struct youth {
    bool is_young;
    uint64_t listing_gap_ns; /* for how long no new thread had been looked for, when it was found */
    uint64_t run_ns, end_ns; /* as perf events report them at its end, or 0 */
};

/* The time of brief threads that no sample stands for. It is negative if they have got too much. */
struct missed_time {
    int64_t running_ns, preempted_ns;
};

/* A process's clock also has the time of threads that have ended, seen or not. */
struct process_time {
    uint64_t counted_ns; /* by the ledgers of its threads */
    int64_t uncounted_ns;
    bool is_read; /* `uncounted_ns` is valid */
    bool is_due;  /* a brief thread has ended since */
};

/* Adds what the clock has gained on the ledgers to the missed time. It must follow the looks. */
void brief_read_clock(struct missed_time *missed, struct process_time *time, pid_t pid);

/* Takes a sample of a young thread that runs. */
void brief_see(const struct missed_time *missed, struct ledger *ledger, struct youth *youth,
               uint32_t stack, enum thread_state state);

/* Takes the place of ledger_settle for a thread that has ended young. `time` is NULL if its
 * process's clock is not to be read. */
void brief_settle(struct missed_time *missed, struct process_time *time, struct ledger *ledger,
                  const struct youth *youth);

#endif
