/* The steps from which slow paths build an event. They find room in the calling thread's ring
 * buffer, announce epochs, and account for waits and stalls. For the hooks and the functions of
 * trace.h.
 *
 * A step returns false when a signal handler has recorded something since recording_begin, or when
 * recording has stopped. The caller then starts over from recording_begin. */
#ifndef RUNTIME_RECORD_RECORDING_H
#define RUNTIME_RECORD_RECORDING_H

#include "runtime/record/this_thread.h"
#include "runtime/threads/threads.h"

/* One pass through a slow path. It starts as all zero, except for stays_blocked. */
struct recording {
    uint64_t state;      /* the state word, as this pass last saw or left it */
    uint64_t ticks;      /* the latest stamp; the time since then is a stall */
    uint64_t last_ticks; /* the stamp of the thread's previous event */
    uint64_t signals;    /* the mask to restore, while is_blocking is set */
    bool is_blocking;
    bool stays_blocked;     /* the caller keeps signals blocked throughout */
    bool has_opened_stride; /* a new stride began, which is the time for periodic work */
    bool owes_stamp;        /* something was done that a timed slot must follow */
    bool has_left_handler;  /* the event ends a signal handler's first call */
};

/* Whether the calling thread may still store events. */
bool recording_is_on(void);

/* Points this_thread at the record's ring buffer and frames, when they are new or have grown. With
 * signals blocked. */
void recording_use_thread(struct thread *thread);

/* Works out counted_limit, after a change of is_counting or times_all. */
void recording_limit_counting(void);

/* Makes the thread count calls if the process has begun to. */
bool recording_follow_counting(struct recording *recording);

/* Reads the state word and the clock, and makes room for the slots of one event. */
bool recording_begin(struct recording *recording);

/* Keeps signals blocked until recording_end, so that no later step can be interrupted. */
bool recording_block(struct recording *recording);

/* Reads the clock into recording->ticks, for the timed slots that follow. The time since the last
 * reading is recorded as a stall. */
bool recording_stamp(struct recording *recording);

/* Takes a stamp and stores it in a slot of its own, so that the time up to here goes to the frames
 * as they now stand. */
bool recording_mark(struct recording *recording);

/* The same for a moment between the thread's last stamp and the start of this pass. It comes before
 * gaps_close. */
bool recording_mark_at(struct recording *recording, uint64_t ticks);

/* Stores a slot and changes the depth. On a detached thread only the depth changes. */
bool recording_put(struct recording *recording, uint64_t slot, int64_t depth_step);

/* Makes room for a frame above the top. */
bool recording_reserve_frame(struct recording *recording);

/* Closes the frames above `depth`, at the latest stamp. */
bool recording_pop_to(struct recording *recording, uint32_t depth);

/* Ends the pass: it lets signals in again, and stores the stamp that is owed. */
void recording_end(struct recording *recording);

/* Runs a step in a pass of its own, between two of the program's events and with signals blocked.
 * If `step` is NULL, the thread only catches up with the hook mode. */
void recording_between(bool (*step)(struct recording *, uint64_t), uint64_t argument);

/* Whether no signal handler has recorded anything since the pass began. */
static inline bool recording_is_undisturbed(const struct recording *recording)
{
    return *this_thread.state == recording->state;
}

static inline struct live_frame *recording_frames(void)
{
    return (struct live_frame *)ONCE(this_thread.frames);
}

#endif
