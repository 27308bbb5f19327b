/* The part of a summary that adds up allocations, waits for locks and I/O. For the writer. */
#ifndef RUNTIME_STORE_SUMMARY_USAGE_H
#define RUNTIME_STORE_SUMMARY_USAGE_H

#include "core/replay/call_timer.h"
#include "core/replay/ledger.h"
#include "core/replay/net_time.h"
#include "runtime/store/metadata.h"

/* All zero but the first two members is ready for use. */
struct summary_usage {
    struct naming *naming;
    const struct path_tree *tree;
    struct value_reader reader;
    struct ledger ledger;
    /* The summary has a node for each mix of timed and untimed frames on a path, but a peak needs
     * one account. So this tree has a node for each path, whose `first_callee` is the summary's. */
    struct path_tree paths;
    struct buffer places; /* by the summary's node */
};

/* Makes the summary's timer report to `usage`, if the settings watch anything. False without
 * memory. */
bool summary_usage_listen(struct summary_usage *usage, struct call_timer *timer);

/* `rows` has the row of each of the summary's nodes. */
void summary_usage_put(struct summary_usage *usage, const uint32_t *rows,
                       const struct timing *timing, struct metadata *metadata,
                       struct chunk_writer *chunks);

#endif
