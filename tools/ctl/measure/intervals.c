#include "tools/ctl/measure/intervals.h"

#include <inttypes.h>

#include "tools/analysis/output/base/numbers.h"
#include "tools/ctl/process/control.h"
#include "tools/ctl/process/waiting.h"

enum { SUMMARY_ATTEMPTS = 3 };

void intervals_init(struct intervals *intervals, struct target *target, uint64_t timeout_ns)
{
    *intervals = (struct intervals){.timeout_ns = timeout_ns};
    excerpt_init(&intervals->excerpt, target);
}

void intervals_deinit(struct intervals *intervals)
{
    excerpt_deinit(&intervals->excerpt);
    earlier_totals_deinit(&intervals->earlier_totals);
}

static bool flush(const struct intervals *intervals)
{
    return control_send(intervals->excerpt.target,
                        &(struct order){LIVE_FLUSH, .timeout_ns = intervals->timeout_ns});
}

static struct profile *out_of_memory(struct intervals *intervals, struct profile *profile)
{
    target_fail(intervals->excerpt.target, "cannot be followed: out of memory");
    profile_destroy(profile);
    return NULL;
}

/* A summary is its latest checkpoint plus the journal that follows. If the process writes a new
 * checkpoint during the load, it drops that part of the journal, so the load is tried again. */
static struct profile *load_summary(struct intervals *intervals)
{
    const struct live_journal *journal = &intervals->excerpt.target->live.current->journal;
    for (int attempt = 1;; attempt++) {
        uint64_t tail = journal->tail;
        intervals->start_ns = now_ns();
        struct profile *profile = excerpt_load(&intervals->excerpt, &(struct profile_selection){0});
        if (!profile || journal->tail == tail || attempt == SUMMARY_ATTEMPTS)
            return profile;
        profile_destroy(profile);
    }
}

static struct profile *next_of_summary(struct intervals *intervals)
{
    if (!flush(intervals))
        return NULL;
    struct profile *profile = load_summary(intervals);
    if (profile && !subtract_earlier_totals(&intervals->earlier_totals, profile))
        return out_of_memory(intervals, profile);
    return profile;
}

static struct profile_moment moment_at(const struct intervals *intervals, uint64_t monotonic_ns)
{
    uint64_t start_ns = intervals->excerpt.start_monotonic_ns;
    return (struct profile_moment){MOMENT_SINCE_START,
                                   monotonic_ns > start_ns ? monotonic_ns - start_ns : 0};
}

/* The trace's size is read before the time, so the bytes that are skipped afterwards hold no event
 * of the next interval. */
static struct profile *next_of_events(struct intervals *intervals)
{
    uint64_t earlier_bytes = excerpt_trace_bytes(&intervals->excerpt), end_ns = now_ns();
    struct profile_selection window = {.from = moment_at(intervals, intervals->start_ns),
                                       .to = moment_at(intervals, end_ns)};
    struct profile *profile = flush(intervals) ? excerpt_load(&intervals->excerpt, &window) : NULL;
    intervals->start_ns = end_ns;
    if (!profile)
        return NULL;
    uint64_t history_ns =
        intervals->mode == LIVE_FLIGHT_RECORDER ? profile->processes->first_event_ns : 0;
    bool ok = excerpt_skip(&intervals->excerpt, earlier_bytes);
    if (history_ns > window.from.ns) {
        ok &= profile_warn(profile,
                           "the ring has lost the first %s of this interval; raise "
                           "TRACE_RING_SIZE, or shorten --interval",
                           number_duration(history_ns - window.from.ns).text);
    }
    return ok ? profile : out_of_memory(intervals, profile);
}

bool intervals_begin(struct intervals *intervals)
{
    struct excerpt *excerpt = &intervals->excerpt;
    intervals->mode = target_mode(excerpt->target);
    if (!excerpt_skip(excerpt, excerpt_trace_bytes(excerpt)))
        return false;
    intervals->start_ns = now_ns();
    if (intervals->mode != LIVE_SUMMARY)
        return true;
    struct profile *so_far = next_of_summary(intervals);
    bool is_loaded = so_far != NULL;
    profile_destroy(so_far);
    return is_loaded;
}

struct profile *intervals_next(struct intervals *intervals)
{
    struct profile *profile =
        intervals->mode == LIVE_SUMMARY ? next_of_summary(intervals) : next_of_events(intervals);
    if (!profile)
        return NULL;
    uint64_t dropped = profile->lost_events = profile->processes->dropped_events;
    profile->lost_events_known = profile->warning_count == 0;
    profile->complete = profile->lost_events_known && !dropped;
    profile->ended = ENDED_RUNNING;
    bool ok = drop_idle_paths(profile) &&
              (!dropped || profile_warn(profile,
                                        "%" PRIu64 " entries and exits were dropped while "
                                        "recording, so counts are too low",
                                        dropped));
    return ok ? profile : out_of_memory(intervals, profile);
}
