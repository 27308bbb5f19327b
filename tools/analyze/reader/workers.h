/* Replays the chunks of one trace on several threads, of which the caller's is one. */
#ifndef TOOLS_ANALYZE_READER_WORKERS_H
#define TOOLS_ANALYZE_READER_WORKERS_H

#include "tools/analyze/reader/tally.h"
#include "tools/analyze/reader/trace_file.h"

/* Progress over several files. */
struct reading_progress {
    uint64_t earlier_bytes, total_bytes;
};

/* Reads the file to its end, and adds its events to the tally. False without memory. */
bool workers_replay(struct trace_file *file, struct tally *tally,
                    const struct profile_options *options, struct reading_progress progress);

#endif
