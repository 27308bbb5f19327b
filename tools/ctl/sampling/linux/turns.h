/* Chooses how the sampler competes for a processor. Since Linux 6.12 a thread that asks for short
 * turns is served promptly, and one that asks for long turns gives way to those that wake up. The
 * sampler gives way while there are idle processors, so that it does not hold up a server's
 * requests. Without any, it would run just when the target blocks, and see too much of that. For
 * the sampler's thread. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_TURNS_H
#define TOOLS_CTL_SAMPLING_LINUX_TURNS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The scheduler may leave the sampler waiting until its next tick, or until the target blocks. The
 * nudger is a thread that wakes on the same processor meanwhile, so that the scheduler chooses
 * anew.
 */
struct nudger {
    pthread_t thread;
    bool exists, is_set;
    atomic_bool is_ending;
    int timer, processor;
};

struct turns {
    struct nudger nudger;
    int descriptor; /* of /proc/loadavg */
    long processors;
    int own_counters;   /* a descriptor too */
    uint64_t waited_ns; /* as of the latest round */
    /* For so many rounds, turns stay short for brief threads, and since we were kept waiting. */
    unsigned hurried_rounds, prompt_rounds;
    unsigned nudged_rounds;
    uint16_t crowded; /* a bit for each of the latest rounds that found no idle processor */
    bool are_short;
};

/* Asks for short or long turns for the calling thread, which may be any. */
void turns_ask_for(bool are_short);

struct timespec turns_time_of(uint64_t ns);

/* Starts a thread that takes no signals. Returns false on failure. */
bool turns_start_thread(pthread_t *thread, void *(*run)(void *), void *context);

/* Keeps a thread to one processor. Returns false on failure. */
bool turns_pin_thread(pthread_t thread, int processor);
void turns_join_thread(pthread_t thread);

void turns_init(struct turns *turns);
void turns_deinit(struct turns *turns);

/* Has the sampler served promptly for a while, as brief threads need. */
void turns_hurry(struct turns *turns);

/* The same, since giving way has kept it from seeing a thread run. */
void turns_insist(struct turns *turns);

/* Lets a thread go first that waits for our processor, unless the machine is crowded. */
void turns_give_way(const struct turns *turns);

/* Call this at the start of each round, with the times set for it and for the next. It tells
 * whether this one has had to wait for a processor. */
bool turns_begin_round(struct turns *turns, uint64_t awaited_ns, uint64_t next_ns);

/* Call this when nothing is left to do but to sleep until that time. */
void turns_await_round(struct turns *turns, uint64_t due_ns);

/* This must come before any pause. */
void turns_pause(struct turns *turns);

/* Call this at the end of each round. */
void turns_update(struct turns *turns);

#endif
