/* A process's place in a parallel job, as the launcher of MPI or Slurm tells it in the environment.
 * Any thread. */
#ifndef CORE_FORMAT_JOB_H
#define CORE_FORMAT_JOB_H

#include "core/base/buffer.h"

/* All zero for a process that is no rank. */
struct job {
    bool has_rank;
    uint64_t rank;
    uint64_t rank_count; /* 0 if unknown */
    struct buffer name;  /* the same in all ranks, or empty if the launcher gives none */
};

/* The caller frees the name. */
struct job job_of_environment(char *const *environment);

/* Returns false unless the text is a rank in decimal. */
bool job_parse_rank(struct span text, uint64_t *rank);

#endif
