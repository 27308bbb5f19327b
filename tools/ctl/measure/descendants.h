/* The descendants of a process that have the runtime and a trace, for --children. One thread at a
 * time. */
#ifndef TOOLS_CTL_MEASURE_DESCENDANTS_H
#define TOOLS_CTL_MEASURE_DESCENDANTS_H

#include "tools/ctl/measure/intervals.h"
#include "tools/ctl/measure/names.h"
#include "tools/ctl/sampling/source.h"

struct descendant {
    struct descendant *next;
    struct target target;
    struct names names;
    struct intervals intervals;
    bool is_in_interval;
    struct sample_source *source;
};

/* All zero is an empty list. */
struct descendants {
    struct descendant *first;
    struct buffer omission; /* a warning about those that were left out, or empty */
    size_t failures;        /* how many of those have a writer, and could not be opened */
};

/* Opens the descendants that are new, and closes those that have ended. */
void descendants_update(struct descendants *descendants, pid_t pid, uint64_t timeout_ns);
void descendants_deinit(struct descendants *descendants);

/* Returns a source that samples the descendants together with `own`, which it takes over. On
 * failure, it destroys that and returns NULL. */
struct sample_source *descendants_sample(struct descendants *descendants, struct sample_source *own,
                                         bool is_one_look);

/* Begins an interval in each descendant that is in none. */
void descendants_begin_intervals(struct descendants *descendants);

/* Ends their intervals, and returns the sum of those and of `own`, which it destroys. Returns NULL
 * if there is no room for that. */
struct profile *descendants_add_intervals(struct descendants *descendants, struct profile *own);

#endif
