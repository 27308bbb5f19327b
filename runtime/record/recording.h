/* Puts slots into the calling thread's ring buffer from the slow paths: it finds room, keeps the
 * epoch, and accounts for waiting and for the tracer's own time. For the hooks.
 *
 * A step returns false when a signal handler has recorded something since recording_begin, or when
 * recording has stopped. The caller then starts over. */
#ifndef RUNTIME_RECORD_RECORDING_H
#define RUNTIME_RECORD_RECORDING_H

#include "runtime/record/this_thread.h"
#include "runtime/threads/threads.h"

/* All zero before the first recording_begin, but for stays_blocked. */
struct recording {
    uint64_t state;
    uint64_t ticks;      /* the latest stamp; the time since is the tracer's */
    uint64_t last_ticks; /* of the event before */
    uint64_t signals;
    bool is_blocking;
    bool stays_blocked; /* the caller has blocked signals, from before the start to after the end */
    bool has_opened_stride; /* which a thread does every so many slots */
    bool owes_stamp;        /* slots or changes that a timed slot must follow */
};

bool recording_is_on(void);

/* Sets the hooks up for a new thread, or for a changed ring buffer or stack. With signals blocked.
 */
void recording_use_thread(struct thread *thread);

bool recording_begin(struct recording *recording);

/* Accounts for the time since the thread's last event. Once, before the first stamp. */
bool recording_close_gap(struct recording *recording);

/* Keeps signals blocked until recording_end, so that no later step can be interrupted. */
bool recording_block(struct recording *recording);

/* Reads the clock into recording->ticks, for the timed slots that follow. */
bool recording_stamp(struct recording *recording);

/* A stamp with a slot of its own, so that the time so far goes to the frames as they are. */
bool recording_mark(struct recording *recording);

/* On a detached thread only the depth changes. */
bool recording_put(struct recording *recording, uint64_t slot, int64_t depth_step);

/* Makes room for a frame above the top. */
bool recording_reserve_frame(struct recording *recording);

/* Pops frames down to `depth`, at the latest stamp. */
bool recording_pop_to(struct recording *recording, uint32_t depth);

void recording_end(struct recording *recording);

/* Runs a step of the runtime's own between the thread's events, with signals blocked. With NULL the
 * thread only catches up with its mode. */
void recording_between(bool (*step)(struct recording *, uint64_t), uint64_t argument);

static inline struct live_frame *recording_frames(void)
{
    return (struct live_frame *)ONCE(this_thread.frames);
}

#endif
