#include "core/format/job.h"

#include <string.h>

enum { MOST_DIGITS = 18 };

/* Returns the value of the first of these variables that is set, or an empty span. */
static struct span first_set(char *const *environment, const char *const *names)
{
    for (; *names; names++)
        for (char *const *variable = environment; *variable; variable++)
            if (strncmp(*variable, *names, strlen(*names)) == 0 && (*variable)[strlen(*names)])
                return span_of_text(*variable + strlen(*names));
    return (struct span){0};
}

#define FIRST_SET(...) first_set(environment, (const char *const[]){__VA_ARGS__, NULL})

bool job_parse_rank(struct span text, uint64_t *rank)
{
    const char *digits = text.data;
    uint64_t number = 0;
    if (!text.bytes || text.bytes > MOST_DIGITS)
        return false;
    for (size_t i = 0; i < text.bytes; i++) {
        if (digits[i] < '0' || digits[i] > '9')
            return false;
        number = 10 * number + (uint64_t)(digits[i] - '0');
    }
    *rank = number;
    return true;
}

static void extend_name(struct buffer *name, const char *separator, struct span part)
{
    if (!name->bytes || !part.bytes)
        return;
    buffer_put(name, separator, strlen(separator));
    buffer_put(name, part.data, part.bytes);
}

/* MPI's own variables come first, since Slurm sets its variables also when it only starts mpirun.
 */
struct job job_of_environment(char *const *environment)
{
    struct job job = {0};
    job.has_rank = job_parse_rank(
        FIRST_SET("OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "SLURM_PROCID="), &job.rank);
    if (!job.has_rank)
        return job;
    job_parse_rank(FIRST_SET("OMPI_COMM_WORLD_SIZE=", "PMI_SIZE=", "SLURM_STEP_NUM_TASKS="),
                   &job.rank_count);
    struct span name = FIRST_SET("PMIX_NAMESPACE=", "SLURM_JOB_ID=");
    buffer_put(&job.name, name.data, name.bytes);
    if (!FIRST_SET("PMIX_NAMESPACE=").bytes)
        extend_name(&job.name, ".", FIRST_SET("SLURM_STEP_ID="));
    extend_name(&job.name, ", restart ", FIRST_SET("SLURM_RESTART_COUNT="));
    /* Open MPI makes the namespace from the host and the pid of mpirun, so in a container every job
     * has the same one. It also draws a key for each job. That key guards the job's traffic, so the
     * name has only a short digest of it. */
    struct span key = FIRST_SET("OMPI_MCA_orte_precondition_transports=");
    if (key.bytes && FIRST_SET("OMPI_COMM_WORLD_RANK=").bytes) {
        uint32_t digest = 0;
        for (size_t i = 0; i < key.bytes; i++)
            digest = 31 * digest + ((const uint8_t *)key.data)[i];
        char letters[2 * sizeof digest];
        for (size_t i = 0; i < sizeof letters; i++)
            letters[i] = "0123456789abcdef"[digest >> 4 * i & 15];
        extend_name(&job.name, "-", (struct span){letters, sizeof letters});
    }
    return job;
}
