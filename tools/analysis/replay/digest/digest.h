/* A digest is the part of a chunk's replay that has to happen in order: its timer events, where its
 * runs end, and perhaps its figures for each step of a timeline. Workers write digests side by
 * side, and one thread reads them in the order of their chunks. They never leave memory.
 *
 * A digest is a series of varints. It opens with the number of its writer and the clock's rate.
 * Each record starts with a timer_event_kind or a digest_record. Nodes have the numbers of the
 * writer's tree, and are defined once, in that digest or in an earlier one of the same writer. */
#ifndef TOOLS_ANALYSIS_REPLAY_DIGEST_DIGEST_H
#define TOOLS_ANALYSIS_REPLAY_DIGEST_DIGEST_H

#include "core/replay/timer_event.h"
#include "tools/analysis/recover/tally.h"
#include "tools/analysis/replay/digest/steps.h"

enum digest_record {
    DIGEST_NODES = TIMER_EVENT_KINDS, /* the first, how many, and each one's parent and frame */
    DIGEST_RUN,       /* the chunk's number, and a replay_run as far as its totals */
    DIGEST_PART,      /* node, calls, ticks */
    DIGEST_FULL_PART, /* the same, and the other members of a slice_part */
    DIGEST_SLICE,     /* the thread and the step of the parts before it, and the hooks' costs */
};

enum {
    STANDS_AT_EDGE = 1, /* a thread stood on the node when the step ended */
    STANDS_AT_END = 2,  /* a thread's events end there, with its calls still open */
};

/* What replay counted on one node. */
struct slice_part {
    uint32_t node, stands;
    uint64_t calls, ticks, stall_ticks, wait_ticks, spared_shares, value_units;
    struct wait_parts wait_parts;
    uint32_t pruned_function; /* plus 1, if the counts are of a path that is not kept */
};

/* Some of what one thread did in one step, by the ids of its trace and the nodes of a tally. It has
 * a part for each node that the thread has been on or below. */
struct trace_slice {
    uint32_t thread, step;
    struct hook_costs costs; /* as they were measured at the time */
    struct slice_part *parts;
    size_t count;
};

/* One thread at a time may use a writer. It must not move. */
struct digest_writer {
    struct replay_slicer slicer; /* first, because its callback gets a pointer to it */
    struct call_timer timer;
    struct tally *tally;
    uint32_t number;
    struct buffer digest;
    uint64_t ticks;                 /* of the digest's latest timer event */
    uint32_t defined_nodes, spills; /* since the tally's latest spill */
    const struct trace_steps *steps;
    uint32_t step;
    struct buffer slice_of_node; /* the number of the latest slice that took its figures */
    uint64_t slice_count;
};

/* The writer hears of all that is replayed into `tally`. Its timer lets through what `model` needs.
 * Returns false without memory. Call digest_writer_deinit either way. */
bool digest_writer_init(struct digest_writer *writer, struct tally *tally, uint32_t number,
                        const struct call_timer *model);
void digest_writer_deinit(struct digest_writer *writer);

/* Starts a digest. If there are `steps`, all figures move from the tally's tree to its slices.
 * Returns false without memory. */
bool digest_writer_begin(struct digest_writer *writer, uint64_t ns_per_tick,
                         const struct trace_steps *steps);

/* The caller fills in the first three members, and leaves the rest zero. */
struct digest_reader {
    struct tally *tally; /* has the timer, and gets the nodes and each thread's last run */
    /* This may change the parts, and returns false if it runs out of memory. If it is NULL, the
     * figures of slices are added to the tally's tree. */
    bool (*on_slice)(void *context, struct trace_slice *slice);
    void *context;

    struct buffer writers; /* for each, a buffer of the nodes that it has defined */
    uint32_t spills;       /* how often the tally had been spilled when those were looked up */
    struct buffer parts, unknown;
};

void digest_reader_deinit(struct digest_reader *reader);

/* Returns false without memory. */
bool digest_read(struct digest_reader *reader, struct span digest);

#endif
