/* Works out how long threads ran outside every traced function, and gives that time a path of its
 * own. */
#ifndef TOOLS_ANALYSIS_MERGE_OUTSIDE_H
#define TOOLS_ANALYSIS_MERGE_OUTSIDE_H

#include "tools/analysis/merge/merger.h"

/* The time gets a path once it is this long, and this part of all running time. */
enum { LEAST_OUTSIDE_NS = 1000000, LEAST_OUTSIDE_PARTS = 100 };

/* For the threads of one trace. */
struct outside {
    const struct loaded_trace *trace;
    bool is_known;
    bool is_cut; /* only a stretch of the process's time counts */
    uint64_t from_ticks, to_ticks;
    struct keyed_table edges; /* if it is cut: by thread, the readings around the stretch's ends */
    uint64_t pool_ns, claimed_ns; /* the pool's time, and what single threads say they ran of it */
    uint64_t ending_ns;           /* what each thread that has ended gets of the pool besides */
};

/* Returns false without memory. Call outside_deinit in either case. */
bool outside_init(struct outside *outside, const struct loaded_trace *trace);
void outside_deinit(struct outside *outside);

/* Sets the thread's raw time outside its calls, from its totals. It stays 0 if the trace cannot
 * tell it. */
void outside_measure(struct outside *outside, const struct thread_record *record,
                     struct profile_thread *thread);

/* By how much the running time in a thread's calls exceeds its CPU time, or 0 if the trace cannot
 * tell. */
uint64_t outside_excess_ns(const struct outside *outside, const struct thread_record *record,
                           uint64_t running_ns);

/* Sets the net times outside calls for all threads of the process, from the raw ones. */
void outside_settle(const struct profile_process *process, struct profile_thread *threads);

/* Call this once all traces are merged. If the time is large enough to matter, it becomes a root
 * path, and part of all totals. Returns false without memory. */
bool outside_add_path(struct merger *merger);

#endif
