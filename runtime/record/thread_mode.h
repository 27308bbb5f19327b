/* Whether a thread records its calls, only keeps its stack, or does nothing. A thread that does not
 * record is detached: its slots say that its stack is empty, and it lists its frames again when it
 * comes back. For the hooks. Results of steps are those of recording.h. */
#ifndef RUNTIME_RECORD_THREAD_MODE_H
#define RUNTIME_RECORD_THREAD_MODE_H

#include "runtime/record/recording.h"
#include "runtime/state/hook_mode.h"
#include "runtime/state/this_process.h"

/* For a thread that has just got its record, with signals blocked. It starts detached. */
void thread_mode_begin_thread(void);

/* A step that makes the thread do what hook_mode.h asks. It comes before any other. */
bool thread_mode_follow(struct recording *recording);

/* A step that detaches the thread until the next thread_mode_follow. */
bool thread_mode_leave(struct recording *recording);

/* Whether a full ring buffer makes the thread drop events, and the step that begins that. */
bool thread_mode_may_drop(void);
bool thread_mode_begin_dropping(struct recording *recording);

/* Whether this frame stands for those from before the hooks were armed. */
bool frame_stands_for_missing(const struct live_frame *frame);

/* Given the state, which was read first. A thread that drops comes back once its ring buffer is
 * half empty.
 */
ALWAYS_INLINE bool thread_mode_stays_detached(uint64_t state)
{
    if (!ONCE(this_thread.is_dropping))
        return ONCE(this_thread.is_detached) && hook_mode_now() == HOOK_MODE_KEEP_STACKS;
    return hook_mode_now() == HOOK_MODE_RECORD && !this_process.global_holds &&
           live_cursor(state) - this_thread.record->buffer.freed > this_thread.buffer_mask / 2;
}

#endif
