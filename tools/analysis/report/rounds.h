/* Sorts traced processes into rounds. A run is a process together with its descendants. A round is
 * one repetition of the whole workload, and a comparison estimates noise from the differences
 * between rounds. Any thread. */
#ifndef TOOLS_ANALYSIS_REPORT_ROUNDS_H
#define TOOLS_ANALYSIS_REPORT_ROUNDS_H

#include "tools/analysis/model/profile.h"

struct round_member {
    const char *program;
    uint64_t run_id; /* 0 if unknown, which makes the process a run of its own */
    uint64_t pid, parent_pid;
    const char *file, *command; /* the path of its trace, and its argv[0] or NULL */
    uint64_t rank;              /* 0 outside a job. Ranks on different hosts may have equal pids */

    size_t round;  /* set by assign_rounds, counting from 0 */
    bool is_first; /* set by assign_rounds if its parent is not part of its run */
};

struct rounds {
    size_t count;    /* 0 if memory ran out */
    size_t programs; /* how many different programs began a run */
};

/* If all runs are of one program, each is a round. Runs of different programs, as in a test suite,
 * do not repeat each other, so a round has one run of each program. If some programs ran more often
 * than others, everything is a single round. All tests of one Criterion runner are one run, and the
 * tests of another runner repeat it only if their traces have the same names. Ranks that do not
 * know their job are runs of their own, and count as different programs. */
struct rounds assign_rounds(struct round_member *round_members, size_t count);

/* Assigns rounds to a profile's processes, and returns them in an array that the caller frees.
 * Returns NULL without memory. */
struct round_member *list_round_members(const struct profile *profile, struct rounds *rounds);

/* Returns how many rounds the profile adds up, or 0 without memory. */
size_t count_runs(const struct profile *profile);

#endif
