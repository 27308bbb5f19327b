/* The beat is a number that the writer advances about every millisecond while calls are only being
 * counted, and whenever threads must take note of a change. A hook that reads no clock compares the
 * beat with the one that its thread last saw, and takes the slow path if they differ. The writer
 * changes all this, and any thread may read it. */
#ifndef RUNTIME_STATE_BEAT_H
#define RUNTIME_STATE_BEAT_H

#include "runtime/state/hook_mode.h"

/* A beat is a multiple of BEAT_STEP, so neither of the other two can be mistaken for one. */
enum { BEAT_UNSEEN = 1, BEAT_BARRED = 2, BEAT_STEP = 4 };

/* 0 in a forked child that has not started over. */
ALWAYS_INLINE uint32_t beat_now(void)
{
    return atomic_load_explicit(&hook_mode_page.beat, memory_order_acquire);
}

void beat_advance(void);

/* When the beat after `seen` came, or 0 if that is too long ago to matter. */
uint64_t beat_ticks_after(uint32_t seen);

/* A thread says that it has seen a beat, which wakes the writer if that has stopped beating. */
void beat_note_use(void);

/* For the writer. Advances the beat if that is due, and returns when it next is. */
uint64_t beat_keep(uint64_t now_ns);

#endif
