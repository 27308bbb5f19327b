/* A summary adds events up by call path, with the same replay that the analyzer uses. Its memory
 * grows with the number of paths, and not with the number of calls. For the writer. Functions that
 * return a bool give false without memory. */
#ifndef RUNTIME_STORE_SUMMARY_H
#define RUNTIME_STORE_SUMMARY_H

#include "runtime/store/summary_folding.h"
#include "runtime/store/summary_threads.h"
#include "runtime/store/summary_usage.h"

struct summary {
    struct naming *naming;
    struct path_tree tree;
    uint64_t further_nodes; /* of paths that have several; they do not count against the limit */
    bool has_folded;
    struct call_timer timer; /* has a histogram of durations for each path */
    struct folding folding;
    struct retired_threads retired;
    struct replay_totals totals;
    struct cost_sums costs;
    struct summary_usage usage;
};

/* `summary` must be all zero. */
bool summary_init(struct summary *summary, struct naming *naming);

/* `sums` is NULL unless the run has been added up already. */
bool summary_add_run(struct summary *summary, struct thread *thread, const struct event_block *run,
                     struct run_sums *sums);

/* Takes over the totals of a thread that has gone. `thread` is NULL for an untraced thread. */
bool summary_retire_thread(struct summary *summary, const struct thread_record *record,
                           const struct thread *thread);

void summary_forget_fiber(struct summary *summary, uint64_t stack_id);

uint32_t summary_path_count(const struct summary *summary);

/* Appends the totals, and the records of the threads that have gone. The row for folded paths may
 * get its function id here, so put the metadata afterwards. Failure shows in chunks->out.failed. */
void summary_put(struct summary *summary, struct metadata *metadata, struct chunk_writer *chunks);

#endif
