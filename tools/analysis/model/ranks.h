/* The ranks of a parallel job, and how the time of a function is spread over them. One thread at a
 * time may use a profile. */
#ifndef TOOLS_ANALYSIS_MODEL_RANKS_H
#define TOOLS_ANALYSIS_MODEL_RANKS_H

#include "tools/analysis/model/profile.h"

/* A rank is all processes of one run that have one number. Ranks are sorted by their number. */
struct rank_list {
    size_t count;
    uint32_t *first_processes; /* by rank */
    uint32_t *rank_of;         /* by process: an index of a rank, or PROFILE_NONE */
};

/* Returns false without memory. Call rank_list_deinit in either case. */
bool rank_list_init(struct rank_list *list, const struct profile *profile);
void rank_list_deinit(struct rank_list *list);

/* Appends a sentence if a job had ranks that the profile lacks. Returns false without memory. */
bool ranks_describe_missing(const struct profile *profile, struct buffer *out);

/* Whether the function is one of MPI's interface, for C or for Fortran. */
bool function_is_of_mpi(const struct profile *profile, uint32_t function);

/* What one process did in one function. */
struct rank_row {
    uint32_t process, function;
    struct times exclusive, inclusive;
};

/* A measure is one of the ways to take a function's time, given as a sum of these bits. */
enum { MEASURE_INCLUSIVE = 1, MEASURE_RAW = 2, MEASURE_RUNNING = 4, SPREAD_MEASURES = 8 };

struct spread {
    uint64_t sum_ns, least_ns, most_ns;
    uint64_t most_rank; /* the lowest that has `most_ns` */
};

/* Spreads over different ranks add up to the same in any order and grouping. They cover only the
 * ranks that had the function. */
struct function_spread {
    uint32_t function;
    uint64_t ranks;
    struct spread of[SPREAD_MEASURES];
};

/* `row` must have all that the rank did in the function. */
struct function_spread spread_of_rank(const struct rank_row *row, uint64_t rank);

void spread_add(struct function_spread *sum, const struct function_spread *more);

#endif
