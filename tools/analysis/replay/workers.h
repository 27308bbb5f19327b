/* Replays the chunks of one trace on several threads, of which the caller's is one. */
#ifndef TOOLS_ANALYSIS_REPLAY_WORKERS_H
#define TOOLS_ANALYSIS_REPLAY_WORKERS_H

#include "tools/analysis/replay/feed.h"

/* Progress over several files. */
struct reading_progress {
    uint64_t earlier_bytes, total_bytes;
};

/* Adds all that the feed gives to the tally, and leaves that set up for later events. With a timer
 * there is one worker. False without memory, or when the tally's sums are full. */
bool workers_replay(struct feed *feed, struct tally *tally, const struct profile_options *options,
                    struct reading_progress progress);

#endif
