/* A function that code without hooks has called may end with a jump to other such code. No hook
 * sees that return, so the frame is still open at the thread's next event. The time up to then is
 * the frame's, unless its caller may have had much of it. Either way, the trace marks the function,
 * so that reports give its time as a range. For the slow path. */
#ifndef RUNTIME_HOOKS_UNWATCHED_H
#define RUNTIME_HOOKS_UNWATCHED_H

#include "runtime/record/frames.h"
#include "runtime/record/recording.h"
#include "runtime/state/policy.h"

/* A step that ends such frames at the thread's last stamp, if the time since is not theirs. */
bool unwatched_settle(struct recording *recording);

/* `flag` is one of the three of a function record that tell of unseen ends. */
ALWAYS_INLINE uint64_t unwatched_key(const struct live_frame *frame, uint64_t flag)
{
    return frame->function | flag / FUNCTION_END_UNSEEN << POLICY_UNSEEN_SHIFT;
}

/* Whether the trace has that flag for the top frame, and knows of the frames that jumped to it. */
ALWAYS_INLINE bool unwatched_is_marked(const struct live_frame *top, uint64_t flag)
{
    bool is_marked = policy_of(unwatched_key(top, flag));
    for (const struct live_frame *frame = top - 1;
         frame_has_jumped(frame, frame_stored_sp(top), top->call_site); frame--)
        is_marked = is_marked && policy_of(unwatched_key(frame, FUNCTION_JUMPED_TO_UNSEEN));
    return is_marked;
}

/* A step that marks the top frame, as its function is about to jump. */
bool unwatched_mark(struct recording *recording, const struct hook_call *call);

/* Generated code, such as a JVM's, runs on for long without an event, and leaves old return
 * addresses on the stack. So a function that it has called ends at the jump, and this step says so.
 */
bool unwatched_tell_of_generated_code(struct recording *recording, const struct hook_call *call);

#endif
