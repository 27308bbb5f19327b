/* Decides which threads a round looks at: those that have moved lately, and a few of the idle ones
 * in turn. That is what makes thousands of waiting threads cheap. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_ROTA_H
#define TOOLS_CTL_SAMPLING_ROTA_H

#include "core/base/buffer.h"

enum look { LOOK_STILL, LOOK_MOVED, LOOK_GONE };

/* All zero is an empty rota. Threads are known by their index in the samples. */
struct rota {
    struct buffer credits;    /* for each thread, how many more rounds it counts as busy */
    struct buffer busy, live; /* indexes of threads */
    size_t turn;
    bool is_look_slow; /* a round then takes only one of the idle threads */
};

void rota_deinit(struct rota *rota);

/* Adds a new thread, or makes an idle one busy. Returns false without memory. */
bool rota_wake(struct rota *rota, uint32_t thread);

/* Calls `look` for the threads that are due, or for all. A thread that is gone leaves the rota.
 * `look` may call rota_wake. Returns false without memory. */
bool rota_take_round(struct rota *rota, bool takes_all,
                     enum look (*look)(void *context, uint32_t thread), void *context);

#endif
