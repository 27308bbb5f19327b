/* A holder is a thread of ours on one processor. Its timer takes that processor from whatever runs
 * there, at a moment that does not depend on what that is doing, and it keeps the processor until
 * the sampler lets go. For the sampler's thread. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_HOLDER_H
#define TOOLS_CTL_SAMPLING_LINUX_HOLDER_H

#include <stdint.h>

struct holder;

/* Returns NULL if no thread can be started there. */
struct holder *holder_create(int processor);
void holder_destroy(struct holder *holder);

/* Lets the processor go, and sets the time of the next hold, or 0 for none. The setting after this
 * one costs less if its time is `later_ns`, which may be 0. */
void holder_set(struct holder *holder, uint64_t due_ns, uint64_t later_ns);

/* A holder waits only a few microseconds for this call, and after it only some tens for
 * holder_set. */
enum hold { HOLD_IS_DUE, HOLD_HAS_BEGUN, HOLD_IS_OVER } holder_claim(struct holder *holder);

#endif
