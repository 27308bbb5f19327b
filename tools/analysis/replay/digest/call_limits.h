/* Says for each function of a trace how long a call must be to matter, so that workers leave the
 * others out of their digests. The limits only rise, and a worker that sees an old one just passes
 * on more. Only the thread that reads the digests may call these functions. */
#ifndef TOOLS_ANALYSIS_REPLAY_DIGEST_CALL_LIMITS_H
#define TOOLS_ANALYSIS_REPLAY_DIGEST_CALL_LIMITS_H

#include "core/replay/call_timer.h"
#include "tools/analysis/read/catalog.h"

/* A timeline shows so many of the longest calls, and so many of the slowest of each function. */
enum { LONGEST_CALLS = 40000, SLOWEST_CALLS_OF_FUNCTION = 3 };

/* All zero may be given to call_limits_deinit. */
struct call_limits {
    _Atomic uint32_t *least_ticks; /* as a call timer takes them */
    uint32_t id_count;
    uint8_t *chosen;      /* by function id; at first, all that the trace has a record of */
    uint64_t slack_ticks; /* for the rounding of ticks to nanoseconds */

    /* Of the calls that were noted: the highest running ticks of each function, highest first, and
     * the ticks of all. The LONGEST_CALLS and one more all have at least `longest_ticks`. */
    uint64_t (*slowest)[SLOWEST_CALLS_OF_FUNCTION];
    struct histogram lengths;
    uint64_t longest_ticks;
};

/* The functions that return bool return false without memory. Call call_limits_deinit either
 * way. */
bool call_limits_init(struct call_limits *limits, const struct catalog *catalog);
void call_limits_deinit(struct call_limits *limits);

/* For limits that span several traces, and only note calls. Those are given in nanoseconds and by
 * the profile's functions. */
bool call_limits_init_shared(struct call_limits *limits, size_t function_count);

/* Makes a timer use the limits. If it `chooses`, it reports only the calls of chosen functions. */
void call_limits_give(const struct call_limits *limits, struct call_timer *timer, bool chooses);

/* Notes a call that a timeline could show. Once calls are noted, only those matter that may still
 * be among the longest or the slowest. */
bool call_limits_note(struct call_limits *limits, const struct timed_span *call);

/* Raises `longest_ticks` by the calls that were noted. */
bool call_limits_find_longest(struct call_limits *limits);

/* Other traces have enough calls of the function that ran for this long. */
void call_limits_raise(struct call_limits *limits, uint32_t id, uint64_t slowest_ticks);

/* Whether a call of a chosen function still matters. */
bool call_limits_take(const struct call_limits *limits, const struct timed_span *call);

/* For a timer that skips steps, in the place of call_limits_update. Only the chosen functions'
 * calls may be skipped, if they are shorter than `ticks`. */
void call_limits_skip_below(struct call_limits *limits, uint64_t ticks);

/* Raises `least_ticks` by the calls that were noted, and by the timer's own limits. */
bool call_limits_update(struct call_limits *limits, const struct call_timer *timer);

#endif
