/* Has the kernel sample running threads, through perf_event_open. Each processor has a ring buffer,
 * which the events of all threads share. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_PERF_EVENTS_H
#define TOOLS_CTL_SAMPLING_LINUX_PERF_EVENTS_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "tools/analysis/base/keyed_table.h"

struct perf_events {
    uint64_t period_ns; /* of a thread's running time, between its samples */
    bool sees_kernel;   /* samples also come while a thread runs in the kernel */
    struct perf_event_attr attributes;
    struct buffer rings, descriptors, scratch;
    size_t ring_bytes;
    struct keyed_table owners; /* the thread for which each event was opened, by the event's id */
};

/* A record lasts until the next call. Its body follows the header, and has no trailer. */
struct perf_record {
    struct perf_event_header header;
    struct span body;
    uint64_t ns; /* as of now_ns */
    pid_t thread;
    pid_t owner; /* the thread whose events the record's thread has, or has inherited */
};

/* Returns 0 or an errno value. Call perf_events_deinit either way. */
int perf_events_init(struct perf_events *events, uint64_t period_ns, bool with_children);
void perf_events_deinit(struct perf_events *events);

/* Samples a thread, and those that it starts from now on. Returns 0 or an errno value. */
int perf_events_add(struct perf_events *events, pid_t thread, bool from_exec);

/* Undoes that, or with 0 all. Records that are on their way have no owner. */
void perf_events_remove(struct perf_events *events, pid_t owner);

/* Passes on the records that have arrived, in the order of their times. */
void perf_events_drain(struct perf_events *events,
                       void (*take)(void *context, const struct perf_record *record),
                       void *context);

#endif
