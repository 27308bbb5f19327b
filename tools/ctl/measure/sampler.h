/* Looks at every thread's stack, once or many times, and counts where it found them. It only reads,
 * so the process never waits for it. One thread at a time. */
#ifndef TOOLS_CTL_MEASURE_SAMPLER_H
#define TOOLS_CTL_MEASURE_SAMPLER_H

#include "tools/ctl/measure/names.h"
#include "tools/ctl/measure/stack_copy.h"

struct sampled_thread {
    pid_t os_id; /* in this pid namespace, if the process can be seen from it */
    char name[LIVE_GIVEN_NAME_BYTES + 1];
    char state; /* the letter that ps shows, or 0 when unknown */
    bool is_gone, is_untraced, is_unreadable;
    uint32_t node; /* the path on which it was last seen */
    uint64_t samples, waiting_samples;
};

struct sample_counts {
    uint64_t samples, waiting_samples;
};

struct sampler {
    struct target *target;
    struct names *names;
    bool only_running; /* set it before the first round */

    /* The paths that were seen. A frame is twice the id that `names` gives, and roots hang from a
     * node for their labels. */
    struct path_tree tree;
    struct buffer counts;  /* sample_counts, by node */
    struct buffer threads; /* sampled_thread */
    uint64_t rounds, start_wall_ns, duration_ns;
    bool is_damaged;

    struct buffer records; /* what it remembers of each live_thread */
    uint64_t latest_record;
    size_t next_idle_check;
    /* In a nested pid namespace, a thread knows itself by another id than we do. Each table leads
     * from one kind of id to the other. */
    struct keyed_table own_ids, outer_ids;
    uint64_t ids_round;
    struct stack_copy copy;
    bool failed; /* memory has run out at some time */
};

enum sampling_end { SAMPLING_DONE, SAMPLING_INTERRUPTED, SAMPLING_GONE, SAMPLING_DORMANT };

void sampler_init(struct sampler *sampler, struct names *names);
void sampler_deinit(struct sampler *sampler);

/* Takes one round, which is one look at each thread. */
void sampler_take_round(struct sampler *sampler);

/* Takes `rate` rounds a second, or as many as it can. It takes at least one, if there are stacks to
 * read. */
enum sampling_end sampler_run(struct sampler *sampler, uint64_t duration_ns, uint32_t rate);

/* Adds the threads that have run no instrumented code. Their stacks are empty, or show missing
 * frames if the hooks were dormant for a time. */
void sampler_add_untraced_threads(struct sampler *sampler);

static inline struct sampled_thread *sampler_threads(const struct sampler *sampler)
{
    return (void *)sampler->threads.data;
}

static inline size_t sampler_thread_count(const struct sampler *sampler)
{
    return sampler->threads.bytes / sizeof(struct sampled_thread);
}

/* Whether the thread is on a processor, or ready for one. */
static inline bool thread_is_running(const struct sampled_thread *thread)
{
    return thread->state == 'R';
}

#endif
