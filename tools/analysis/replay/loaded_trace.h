/* Holds all that is known about one trace, from its opening until the last pass over it: its file,
 * how it ended, its index, and where its ids went in the profile. One thread at a time may use
 * it. */
#ifndef TOOLS_ANALYSIS_REPLAY_LOADED_TRACE_H
#define TOOLS_ANALYSIS_REPLAY_LOADED_TRACE_H

#include "tools/analysis/read/chunk_index.h"
#include "tools/analysis/recover/recovery.h"
#include "tools/analysis/replay/digest/kept_digests.h"
#include "tools/analysis/replay/filter.h"

/* How the trace's process ended, and what the trace lacks. */
struct ending {
    enum profile_ending ended;
    bool complete, lost_events_known;
    uint64_t events; /* that the trace has */
    uint64_t lost_events, dropped_events, gaps;
    uint64_t end_ticks;
    uint64_t after_losses; /* the number of the chunk after the last one whose runs are lost */
};

struct loaded_trace {
    struct trace_file file;
    bool is_standard_input;
    struct recovery recovery;
    struct ending ending;
    struct filter filter;

    /* Once the indexer has run, all records are known and chunks are read through the index. */
    bool is_indexed;
    struct chunk_index index;
    struct kept_digests *digests; /* or NULL */
    uint64_t earlier_bytes;       /* of the traces that were loaded before it */

    /* These are set when the trace is merged into a profile. The tables lead from the trace's ids
     * to the profile's indexes, as uint32_t. */
    uint32_t process;
    struct timing timing;
    struct keyed_table function_of_id, labels_of_id, module_of_id;
};

/* Opens the first trace of a file, or the one after `earlier`. Returns NULL on failure. */
struct loaded_trace *loaded_trace_open(const char *name, struct trace_file *earlier,
                                       struct arena *arena, struct profile_error *error);
void loaded_trace_destroy(struct loaded_trace *trace);

/* Between passes a trace is suspended: its buffers are freed and, if it can be opened again by
 * name, its file is closed. There may be thousands of traces. */
void loaded_trace_suspend(struct loaded_trace *trace);
bool loaded_trace_resume(struct loaded_trace *trace, struct profile_error *error);

/* Returns the clock's rate in the form that a call timer takes, or 0 if it is unknown. */
uint64_t loaded_trace_ns_per_tick(const struct loaded_trace *trace);

/* Looks an id up in `function_of_id` or `labels_of_id`. Returns PROFILE_NONE if the trace has no
 * such id. */
uint32_t profile_index_of(const struct keyed_table *table, uint64_t id);

#endif
