/* Makes each thread follow the hook mode: it records its calls, only keeps its stack, or does
 * nothing. A thread that does not record is detached. Its slots then say that its stack is empty,
 * and it lists its frames again when it attaches. For the hooks. Steps return what recording.h
 * describes. */
#ifndef RUNTIME_RECORD_THREAD_MODE_H
#define RUNTIME_RECORD_THREAD_MODE_H

#include "runtime/record/recording.h"
#include "runtime/state/hook_mode.h"
#include "runtime/state/this_process.h"

/* For a thread that has just got its record, with signals blocked. It starts detached. */
void thread_mode_begin_thread(void);

/* A step that attaches or detaches the thread, as the hook mode and its holds ask. It comes
 * straight after recording_begin. */
bool thread_mode_follow(struct recording *recording);

/* A step that detaches the thread until the next thread_mode_follow. */
bool thread_mode_leave(struct recording *recording);

/* Whether the thread drops events when its ring buffer is full, and the step that detaches it for
 * that. */
bool thread_mode_may_drop(void);
bool thread_mode_begin_dropping(struct recording *recording);

/* Whether this is the frame that stands for calls which were entered while the process was
 * dormant. */
bool frame_stands_for_missing(const struct live_frame *frame);

/* Whether a detached thread may go on as it is. The caller has read `state` just before. A thread
 * that drops events attaches again once its ring buffer is half empty. */
ALWAYS_INLINE bool thread_mode_stays_detached(uint64_t state)
{
    if (!ONCE(this_thread.is_dropping))
        return ONCE(this_thread.is_detached) && hook_mode_now() == HOOK_MODE_KEEP_STACKS;
    return hook_mode_now() == HOOK_MODE_RECORD && !this_process.global_holds &&
           live_cursor(state) - this_thread.record->buffer.freed > this_thread.buffer_mask / 2;
}

#endif
