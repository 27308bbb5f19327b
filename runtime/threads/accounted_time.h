/* A thread's accounted time is its CPU time since its first event, corrected so that a reader finds
 * how long it ran outside traced functions by subtracting the raw time of its calls, less their
 * waiting. The raw time has whole stalls, so the part of those in which the thread did not run is
 * added. What the tracer ran outside all calls is taken away. writer/accounting.c reads it. */
#ifndef RUNTIME_THREADS_ACCOUNTED_TIME_H
#define RUNTIME_THREADS_ACCOUNTED_TIME_H

#include "runtime/platform/os.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Follows a clock, and adds up how far it advances while recording is on. */
struct recorded_time {
    uint64_t ticks; /* when the clock was last read */
    int64_t last_ns, sum_ns;
};

struct accounted_time {
    _Atomic int64_t correction_ticks;
    uint64_t base_ns;   /* the thread's CPU time at its first event */
    uint64_t pooled_ns; /* the same, without what it took to load the program */

    /* The rest is the writer's. */
    uint64_t cpu_ns; /* as last read */
    struct recorded_time recorded;
    bool is_news; /* the trace does not have the last reading yet */
};

static inline uint64_t recorded_time_ns(const struct recorded_time *time)
{
    return time->sum_ns > 0 ? (uint64_t)time->sum_ns : 0;
}

/* How long a thread has surely run between two readings. A coarse clock may step, for the program's
 * time and for the system's, though the thread has hardly run. */
static inline uint64_t sure_cpu_ns(uint64_t now_ns, uint64_t since_ns)
{
    since_ns += 2 * os_thread_cpu_step_ns();
    return now_ns > since_ns ? now_ns - since_ns : 0;
}

/* For the thread itself, after a stall. It did not run for `waited_ticks` of the stall. */
static inline void accounted_time_add_stall(struct accounted_time *time, bool is_in_call,
                                            uint64_t ticks, uint64_t waited_ticks)
{
    int64_t sum = atomic_load_explicit(&time->correction_ticks, memory_order_relaxed);
    sum += (int64_t)waited_ticks - (is_in_call ? 0 : (int64_t)ticks);
    atomic_store_explicit(&time->correction_ticks, sum, memory_order_relaxed);
}

#endif
