/* Works out how a process ended and what its trace lacks, says so in warnings, and lets calls that
 * were still open last until that end. One thread at a time. */
#ifndef TOOLS_ANALYZE_READER_ENDING_H
#define TOOLS_ANALYZE_READER_ENDING_H

#include "tools/analyze/reader/tally.h"
#include "tools/analyze/reader/trace_file.h"

struct ending {
    enum profile_ending ended;
    bool complete, lost_events_known;
    uint64_t lost_events, recovered_events;
    uint64_t end_ticks;
    uint64_t extended_ticks; /* added after threads' last events, not knowing if they ran */
};

/* Call it once the file has been replayed to its end. `had_writer` must be from before that, or a
 * process that exits meanwhile would look cut short. False without memory. */
bool ending_settle(struct ending *ending, struct trace_file *file, struct tally *tally,
                   bool had_writer, struct profile *profile);

#endif
