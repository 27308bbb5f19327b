/* The encoder's model of what untimed calls cost, in shares of an ordinary one. Readers charge each
 * call in full, and the encoder tells them the difference. That comes from fusing, and from the
 * weights of the functions under which counting was found to be cheaper or dearer. One thread at a
 * time may use it. */
#ifndef CORE_FORMAT_ENCODER_COUNTING_COST_H
#define CORE_FORMAT_ENCODER_COUNTING_COST_H

#include "core/base/buffer.h"
#include "core/format/format.h"

enum { EVEN_WEIGHT = 256 };

/* Counted slots, and the cost of their calls. */
struct counted_work {
    uint64_t slots, shares;
};

/* The work that was done while a function was the innermost timed one, before its weight. */
struct weighted_work {
    struct counted_work work;
    int64_t extra_weight; /* beyond EVEN_WEIGHT */
};

/* All zero is ready for use. */
struct counting_cost {
    struct counted_work all;   /* after the weights, since its owner last took it */
    struct counted_work fresh; /* since counting_cost_settle */
    int64_t spared;            /* what readers have not been told yet */
    struct buffer functions;   /* of struct weighted_work, by function id */
    uint64_t weighed_hits;     /* how many samples the weights are based on */
};

/* How much less the calls of one fused hook cost than their full charge. */
int16_t counting_cost_spared_by(uint32_t events, uint32_t popped, uint32_t pushed);

static inline void counting_cost_add(struct counting_cost *cost, uint64_t slots, uint64_t calls,
                                     int64_t spared)
{
    cost->fresh.slots += slots;
    cost->fresh.shares += calls * SHARES_PER_UNTIMED_CALL - (uint64_t)spared;
    cost->spared += spared;
}

/* Books the fresh work to a function, or to none for 0. Returns what to tell readers now, which is
 * 0 while that is too little to matter. */
int64_t counting_cost_settle(struct counting_cost *cost, uint32_t function);

/* NULL without memory. */
struct weighted_work *counting_cost_of(struct counting_cost *cost, uint32_t function);

#endif
