/* Whether a thread records its calls, only keeps its stack, or does nothing. A thread that does not
 * record is detached: its slots say that its stack is empty, and it lists its frames again when it
 * comes back. For the hooks. Results of steps are those of recording.h. */
#ifndef RUNTIME_HOOKS_THREAD_MODE_H
#define RUNTIME_HOOKS_THREAD_MODE_H

#include "runtime/hooks/recording.h"
#include "runtime/state/hook_mode.h"

/* For a thread that has just got its record, with signals blocked. It starts detached. */
void thread_mode_begin_thread(void);

/* A step that makes the thread do what hook_mode.h asks. It comes before any other. */
bool thread_mode_follow(struct recording *recording);

/* A step that detaches the thread until the next thread_mode_follow. */
bool thread_mode_leave(struct recording *recording);

/* Whether a full ring buffer makes the thread drop events, and the step that begins that. */
bool thread_mode_may_drop(void);
bool thread_mode_begin_gap(struct recording *recording);

/* Whether this frame stands for those from before the hooks were armed. */
bool thread_mode_marks_missing(const struct live_frame *frame);

/* Until it is released, the calling thread or every thread puts all its calls into its ring buffer,
 * and the writer runs: also while paused or dormant, under TRACE_BACKLOG=drop and with
 * TRACE_MODE=off. What goes into the trace does not change. Holds nest, and end with their thread's
 * record or with a fork. False if recording has failed or ended. */
bool thread_mode_hold(bool all_threads);
void thread_mode_release(bool all_threads);
void thread_mode_release_thread(struct thread *thread);

/* Given the state, which was read first. A thread that drops comes back once its ring buffer is
 * half empty.
 */
ALWAYS_INLINE bool thread_mode_stays_detached(uint64_t state)
{
    if (!ONCE(local.is_dropping))
        return ONCE(local.is_detached) && hook_mode_now() == HOOK_MODE_KEEP_STACKS;
    return hook_mode_now() == HOOK_MODE_RECORD && !tracing.global_holds &&
           live_cursor(state) - local.thread->buffer.freed > local.buffer_mask / 2;
}

#endif
