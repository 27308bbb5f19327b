/* One trace, from its opening to the last walk over it. One thread at a time. */
#ifndef TOOLS_ANALYSIS_REPLAY_LOADED_TRACE_H
#define TOOLS_ANALYSIS_REPLAY_LOADED_TRACE_H

#include "tools/analysis/read/chunk_index.h"
#include "tools/analysis/recover/recovery.h"
#include "tools/analysis/replay/filter.h"

/* How its process ended, and what it lacks. */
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

    /* After a survey, all records are known and the chunks are read through the index. */
    bool is_indexed;
    struct chunk_index index;

    /* Once it is in a profile. The tables give indexes there, as uint32_t. */
    uint32_t process;
    struct timing timing;
    struct keyed_table function_of_id, labels_of_id;
};

/* NULL on failure. */
struct loaded_trace *loaded_trace_open(const char *name, struct arena *arena,
                                       struct profile_error *error);
void loaded_trace_destroy(struct loaded_trace *trace);

/* Between passes a file that has a name is closed, since there may be thousands. */
void loaded_trace_suspend(struct loaded_trace *trace);
bool loaded_trace_resume(struct loaded_trace *trace, struct profile_error *error);

/* As a call timer takes it. 0 if the rate is unknown. */
uint64_t loaded_trace_ns_per_tick(const struct loaded_trace *trace);

/* PROFILE_NONE if it has no such id. */
uint32_t profile_index_of(const struct keyed_table *table, uint64_t id);

#endif
