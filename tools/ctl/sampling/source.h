/* A source of samples looks at threads, and adds what it sees to a struct samples. This runs any
 * source at a given rate. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_SOURCE_H
#define TOOLS_CTL_SAMPLING_SOURCE_H

#include "tools/ctl/sampling/samples.h"

enum sampling_end { SAMPLING_DONE, SAMPLING_INTERRUPTED, SAMPLING_GONE, SAMPLING_DORMANT };

/* This is the first member of each source's own struct. */
struct sample_source {
    struct samples *samples;
    /* Takes a round, which is one look at each thread that is due. The first round looks at all
     * threads. Returns SAMPLING_DONE if another round may follow. */
    enum sampling_end (*take_round)(struct sample_source *source);
    /* Does what cannot wait for the next round, until that time at most. It may be NULL. */
    void (*wait)(struct sample_source *source, uint64_t until_ns);
    /* Adds the time that it has held back, so that each thread's stretches reach up to now. Rounds
     * may follow after a pause and samples_restart, and the pause must not count. */
    void (*settle)(struct sample_source *source);
    void (*destroy)(struct sample_source *source);

    /* When the period of the round in hand began. Weigh samples by this time: the distance between
     * the rounds themselves depends on where in its period each falls. */
    uint64_t round_ns;
    uint64_t awaited_ns;          /* the moment for which the round in hand was set */
    uint64_t round_gap_ns;        /* since that of the round before */
    uint64_t due_ns[2];           /* of the next two rounds, unless one takes too long */
    uint64_t rounds, duration_ns; /* of the latest source_run */
};

/* Takes a round in each period of the samples, or as many as it can, and then settles. It takes at
 * least one. */
enum sampling_end source_run(struct sample_source *source, uint64_t duration_ns);

#endif
