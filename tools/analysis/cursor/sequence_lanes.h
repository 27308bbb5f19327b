/* Turns the steps of a cursor into lines, in a lane for each stack of each thread. Only
 * call_sequence.c uses this, and merges the lanes. */
#ifndef TOOLS_ANALYSIS_CURSOR_SEQUENCE_LANES_H
#define TOOLS_ANALYSIS_CURSOR_SEQUENCE_LANES_H

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/cursor/call_sequence.h"
#include "tools/analysis/merge/load_state.h"

/* The lines of one stack on one thread, in order. Lines are numbered from the lane's start. */
struct lane {
    struct sequence_place place;
    struct buffer frames, lines;
    uint64_t first, next; /* the numbers of the first line that is kept, and the first to yield */
};

struct sequence_lanes {
    const struct load_state *state;
    struct sequence_options options;
    struct keyed_table all; /* struct lane by thread and stack */
    struct lane *latest;    /* of the latest step, or NULL */
    struct spare_values *spare_values;
    bool lacks_memory;
};

static inline uint64_t lane_end(const struct lane *lane)
{
    return lane->first + lane->lines.bytes / sizeof(struct sequence_line);
}

static inline struct sequence_line *lane_line(const struct lane *lane, uint64_t number)
{
    return (struct sequence_line *)(void *)lane->lines.data + (number - lane->first);
}

void sequence_lanes_deinit(struct sequence_lanes *lanes);

void sequence_lanes_take_step(struct sequence_lanes *lanes, const struct profile_span *step);

/* Gives a line the function, the duration and a copy of the values of a call. */
void sequence_lanes_describe(struct sequence_lanes *lanes, struct sequence_line *line,
                             const struct profile_span *call);

/* Frees the values of a line, which may be NULL. */
void sequence_lanes_give_back(struct sequence_lanes *lanes, struct call_values *values);

void lane_forget_yielded_lines(struct lane *lane);

#endif
