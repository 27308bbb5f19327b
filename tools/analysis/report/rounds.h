/* Decides which processes are one run, and which runs repeat each other. Any thread. */
#ifndef TOOLS_ANALYSIS_REPORT_ROUNDS_H
#define TOOLS_ANALYSIS_REPORT_ROUNDS_H

#include "tools/analysis/model/profile.h"

struct participant {
    const char *program;
    uint64_t run_id; /* 0 when unknown, which makes it a run of its own */
    uint64_t pid, parent_pid;
    const char *file, *command; /* its trace, and argv[0] or NULL */

    size_t round;  /* from 0 */
    bool is_first; /* no other process of its run is its parent */
};

struct rounds {
    size_t count;    /* 0 without memory */
    size_t programs; /* how many different ones began a run */
};

/* Runs of one program are a round each. Runs of different programs, as of a test suite, are no
 * repetitions: a round then has one of each, or all of them if some ran more often than others.
 * The tests of one Criterion runner are one run, and those of another repeat it only if their
 * profiles have the same names. */
struct rounds assign_rounds(struct participant *participants, size_t count);

/* The same for a profile's processes, in an array that the caller frees. NULL without memory. */
struct participant *list_participants(const struct profile *profile, struct rounds *rounds);

/* How many rounds a profile adds up. 0 without memory. */
size_t count_runs(const struct profile *profile);

#endif
