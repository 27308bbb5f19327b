/* Yields the single calls, waits, label stretches and gaps of a profile, in order. Slow calls,
 * timelines, exports and the page all read from it. A profile has one open cursor at a time.
 *
 *     struct event_cursor *cursor = event_cursor_open(profile, NULL, 0);
 *     for (const struct profile_span *span; (span = event_cursor_next(cursor));)
 *         use(span);
 *     if (!event_cursor_close(cursor, &error))
 *         ...
 *
 * The cursor reads the traces again, on all cores and a few chunks at a time, so its memory does
 * not grow with their length. It goes as far as loading went, and keeps to the same selection. */
#ifndef TOOLS_ANALYSIS_CURSOR_EVENT_CURSOR_H
#define TOOLS_ANALYSIS_CURSOR_EVENT_CURSOR_H

#include "core/replay/ledger.h"
#include "tools/analysis/cursor/call_values.h"
#include "tools/analysis/model/profile.h"

/* A span is one stretch of time on one thread. Its times are raw, in nanoseconds since
 * profile_start_wall_ns, and clipped to the selection's window. */
struct profile_span {
    enum {
        SPAN_CALL,
        SPAN_WAIT,
        SPAN_LABELS,
        SPAN_GAP,
        SPAN_ENTRY,
        SPAN_UNWINDING,
        SPAN_USAGE
    } kind;
    uint32_t thread;   /* the thread on which it ended */
    uint32_t labels;   /* those in force at its start */
    uint32_t path;     /* of a call, or in which a thread waited; otherwise PROFILE_NONE */
    uint64_t stack;    /* 0 for the thread's own stack, or the id of a fiber in its process */
    uint32_t function; /* of a call or an entry */
    uint64_t start_ns, end_ns;
    /* A call's duration, as its path's `durations` count it. This is end_ns - start_ns to within a
     * nanosecond, less any time for which the call's fiber was switched out. */
    uint64_t inclusive_ns;
    uint64_t running_ns; /* inclusive_ns without waiting and stalls */
    uint64_t waiting_ns, stall_ns;
    bool is_preempted;                /* of a wait */
    bool has_start, has_end;          /* false where the trace or the window cuts a call */
    const struct call_values *values; /* of a call or an entry; NULL unless they were recorded */
    /* Of SPAN_USAGE. The duration is in nanoseconds, and the holder is an index plus 1. */
    const struct usage_event *usage;
    uint32_t process;
    /* The rest is only for steps. `depth` counts all frames below a call or an entry. For an
     * unwinding it is how many frames are being left, or 0 if an exception is about to be caught.
     */
    uint32_t depth;
    bool is_untimed, is_unselected;
    uint64_t skipped_ns; /* the durations of a call's callees that were skipped */
    /* Where profile_of_call finds the call in its trace again. */
    struct {
        uint64_t start_ticks, end_ticks;
        uint32_t row, thread_id;
    } place;
};

/* The part of a call's span in which another fiber ran. A single nanosecond is only rounding. */
static inline uint64_t span_switched_out_ns(const struct profile_span *call)
{
    uint64_t ns = call->end_ns - call->start_ns;
    return ns > call->inclusive_ns + 1 ? ns - call->inclusive_ns : 0;
}

struct event_cursor;

/* The profile must have been loaded with `for_cursor`. The cursor passes over spans that are
 * shorter than `min_ns`. If `functions` is not NULL, it yields only the calls of the functions with
 * functions[index] set, and gaps.
 *
 * The result needs no check: the other functions accept NULL, and event_cursor_close reports every
 * failure. */
struct event_cursor *event_cursor_open(struct profile *profile, const bool *functions,
                                       uint64_t min_ns);

/* Opens a cursor for a timeline. It yields gaps, and among other calls the longest and each
 * function's slowest, as many as call_limits.h says. Those include untimed calls. It also gives the
 * slices of all traces that have a clock to `slicing`, until it is closed. */
struct slicing;
struct event_cursor *event_cursor_open_timeline(struct profile *profile, struct slicing *slicing);

/* Opens a cursor that yields steps: every frame as an entry and later as a call, whether it is
 * timed, selected or removed or not. Steps have no path. Between them come unwindings and gaps.
 * Calls may be skipped if they are shorter than `min_ns` or, unless `levels` is 0, lie below so
 * many levels. That is much faster. */
struct event_cursor *event_cursor_open_steps(struct profile *profile, uint64_t min_ns,
                                             uint32_t levels);

/* Opens a cursor that yields only SPAN_USAGE, for the value events whose kinds have a bit. Those
 * that are not selected come too, since any thread may free a block. */
struct event_cursor *event_cursor_open_usage(struct profile *profile, uint32_t kinds);

/* Returns NULL at the end or after a failure. The span lasts until the next call.
 *
 * Traces come one after another. Each thread's spans come in the order of their ends, so a call
 * follows its callees. Untimed calls, calls of removed functions and summaries give no spans. */
const struct profile_span *event_cursor_next(struct event_cursor *cursor);

/* From here on, the cursor passes over spans that are shorter than `min_ns`. Such spans cost far
 * less than those that it yields. The limit never falls. */
void event_cursor_raise_min_ns(struct event_cursor *cursor, uint64_t min_ns);

/* Frees the cursor, which need not have reached its end. Returns false if it stopped because of a
 * failure, and then fills in the error. */
bool event_cursor_close(struct event_cursor *cursor, struct profile_error *error);

#endif
