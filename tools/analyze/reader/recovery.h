/* Finishes a trace that has no end from its live file, through the encoder and the replay that all
 * other events take. One thread at a time. */
#ifndef TOOLS_ANALYZE_READER_RECOVERY_H
#define TOOLS_ANALYZE_READER_RECOVERY_H

#include "tools/analyze/reader/tally.h"
#include "tools/analyze/reader/trace_file.h"

/* All zero means that there is no live file. */
struct recovery {
    bool found;
    const char *unusable; /* if none was found: why one was passed over, or NULL */
    bool has_writer;
    bool is_partial; /* the runtime could not keep all its state there */
    bool is_ahead;   /* it knows of chunks that the trace lacks */
    bool is_damaged;
    uint64_t detached_threads; /* their slots do not continue where the trace stops */
    uint64_t events;
    uint64_t alive_ticks;
};

/* Call it once the file has been replayed to its end. False without memory. */
bool recovery_run(struct recovery *recovery, struct trace_file *file, struct tally *tally);

#endif
