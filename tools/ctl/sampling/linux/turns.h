/* Chooses how the sampler competes for a processor. Since Linux 6.12 a thread that asks for short
 * turns is served promptly, and one that asks for long turns gives way to those that wake up. The
 * sampler gives way while there are idle processors, so that it does not hold up a server's
 * requests. Without any, it would run just when the target blocks, and see too much of that. For
 * the sampler's thread. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_TURNS_H
#define TOOLS_CTL_SAMPLING_LINUX_TURNS_H

#include <stdbool.h>
#include <stdint.h>

struct turns {
    int descriptor; /* of /proc/loadavg */
    long processors;
    int own_counters;   /* a descriptor too */
    uint64_t waited_ns; /* as of the latest round */
    /* For so many rounds, turns stay short for brief threads, and since we were kept waiting. */
    unsigned hurried_rounds, prompt_rounds;
    uint16_t crowded; /* a bit for each of the latest rounds that found no idle processor */
    bool are_short;
};

/* Asks for short or long turns for the calling thread, which may be any. */
void turns_ask_for(bool are_short);

void turns_init(struct turns *turns);
void turns_deinit(struct turns *turns);

/* Has the sampler served promptly for a while, as brief threads need. */
void turns_hurry(struct turns *turns);

/* Lets a thread go first that waits for our processor, unless the machine is crowded. */
void turns_give_way(const struct turns *turns);

/* Call this in each round. */
void turns_update(struct turns *turns);

#endif
