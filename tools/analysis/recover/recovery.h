/* Finishes a trace that has no end record, because its process died or still runs. The slots that
 * are left in the live file go through the same encoder and replay as all other events. One thread
 * at a time may recover a trace. */
#ifndef TOOLS_ANALYSIS_RECOVER_RECOVERY_H
#define TOOLS_ANALYSIS_RECOVER_RECOVERY_H

#include "tools/analysis/read/trace_file.h"
#include "tools/analysis/recover/tally.h"

struct recovered_thread {
    bool is_whole;        /* the live file showed that it has no later event */
    uint32_t quiet_share; /* as in struct live_thread, for the time after its last event */
    uint32_t quiet_preempted_share;
};

/* What recovery found. All zero means that there is no live file. */
struct recovery {
    bool found;
    const char *unusable; /* if none was found: why one was passed over, or NULL */
    bool has_writer;
    bool is_partial; /* the runtime could not keep all its state there */
    bool is_ahead;   /* the live file says that the trace has more than was read */
    bool is_damaged;
    uint64_t detached_threads; /* threads whose slots do not continue where the trace stops */
    uint64_t events;
    uint64_t alive_ticks;
    struct keyed_table threads; /* struct recovered_thread by id */
};

/* Call this once the file has been read to its end, with a tally that has each thread's last run.
 * The chunks that recovery makes are replayed into that tally, and are appended to `kept` unless
 * that is NULL. Returns false without memory. */
bool recovery_run(struct recovery *recovery, struct trace_file *file, struct tally *tally,
                  struct buffer *kept);
void recovery_deinit(struct recovery *recovery);

#endif
