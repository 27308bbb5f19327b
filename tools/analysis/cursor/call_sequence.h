/* Yields the calls of a profile in the order of their entries, each with its duration. It reads a
 * cursor's steps ahead, by a million calls or so, so its memory does not grow with the trace. A
 * profile has one open sequence or cursor at a time.
 *
 * Traces come one after another. The threads of a trace are merged by time. */
#ifndef TOOLS_ANALYSIS_CURSOR_CALL_SEQUENCE_H
#define TOOLS_ANALYSIS_CURSOR_CALL_SEQUENCE_H

#include "tools/analysis/cursor/event_cursor.h"

enum line_kind {
    LINE_CALL,
    /* The rest are only for people. */
    LINE_OPENING, /* a call that lasts beyond what has been read; LINE_CLOSING gives its times */
    LINE_CLOSING,
    LINE_EXCEPTION,
    LINE_GAP,
};

struct sequence_line {
    uint64_t start_ns; /* of an untimed call, when the clock was last read */
    uint64_t inclusive_ns, exclusive_ns, longest_ns;
    uint64_t waiting_ns, stall_ns; /* parts of the exclusive time */
    uint64_t calls, untimed_calls; /* more than 1 if they are folded; the times are then sums */
    struct call_values *values;    /* or NULL */
    uint32_t function;
    uint32_t depth; /* from 0, without the functions that are removed */
    uint8_t kind;
    bool has_start, has_end;
    bool is_unwound;    /* an exception or a jump has ended it */
    bool has_exclusive; /* the exclusive time and its parts are known */
    bool is_open;       /* its end has not been read, so `is_unwound` is not known */
    bool is_dropped;    /* only the sequence uses this */
};

struct sequence_options {
    /* Siblings that repeat with the same callees and values are folded, and no call is waited for.
     * Otherwise every line is one whole call, and a long trace is read twice. */
    bool for_people;
    uint32_t levels; /* 0 for all */
    uint64_t min_ns;
    bool is_printed; /* the lines are printed as they come */
};

struct call_sequence;

/* The result needs no check, as with event_cursor_open. */
struct call_sequence *call_sequence_open(struct profile *profile, struct sequence_options options);

/* Returns NULL at the end or after a failure. The line lasts until the next call. */
const struct sequence_line *call_sequence_next(struct call_sequence *sequence);

/* Where the latest line ran. `stack` is as in a profile_span. */
struct sequence_place {
    uint32_t thread;
    uint64_t stack;
};

struct sequence_place call_sequence_place(const struct call_sequence *sequence);

bool call_sequence_close(struct call_sequence *sequence, struct profile_error *error);

#endif
