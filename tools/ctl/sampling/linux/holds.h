/* A request to stop takes microseconds to reach a thread on another processor, and a system call or
 * a fault in that time would get the sample. So a thread whose stops land in the kernel gets its
 * requests while a holder keeps it off its processor. For the sampler's thread. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_HOLDS_H
#define TOOLS_CTL_SAMPLING_LINUX_HOLDS_H

#include "tools/ctl/sampling/linux/watch.h"

/* Call this after each stop of a running thread. */
void holds_note_stop(struct watch *watch, struct watched_thread *thread, bool was_in_kernel);

/* Arranges for one stop in a later round, if the thread needs a hold and can have one. */
bool holds_take_on(struct watch *watch, struct watched_thread *thread);

/* Whether this round's stop is left to holds_take_round. */
bool holds_will_stop(const struct watched_thread *thread);

/* Makes the stops that are arranged, and arranges those of the next round. It follows the looks. */
void holds_take_round(struct watch *watch);

/* This must come before any pause. */
void holds_cancel(struct watch *watch);

void holds_deinit(struct watch *watch);

#endif
