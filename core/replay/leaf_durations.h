/* Counts the short calls that make no calls, by function and number of ticks. They are most of a
 * trace, and an increment here is cheaper still than recent_durations.h. Only a call timer with
 * `folds_all` and replay's fast loop use it. */
#ifndef CORE_REPLAY_LEAF_DURATIONS_H
#define CORE_REPLAY_LEAF_DURATIONS_H

#include <stdbool.h>
#include <stdint.h>

enum { LEAF_TICKS = UINT8_MAX + 1 };

struct leaf_durations {
    uint32_t (*calls)[LEAF_TICKS];
    uint32_t id_count;
    uint32_t blocks; /* that were replayed with the timer */
};

struct call_timer;

/* Call this before each block. Both return false without memory. */
bool leaf_durations_prepare(struct call_timer *timer);

/* Moves the counts to the timer's folded histograms. */
bool leaf_durations_flush(struct call_timer *timer);

void leaf_durations_deinit(struct leaf_durations *leaves);

#endif
