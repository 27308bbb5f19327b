/* A function that code without hooks has called may end with a jump to other such code. No hook
 * sees that return, so the frame is still open at the thread's next event. The time up to then is
 * the frame's, unless its caller may have had much of it. For the slow path. */
#ifndef RUNTIME_HOOKS_UNWATCHED_H
#define RUNTIME_HOOKS_UNWATCHED_H

#include "runtime/record/frames.h"
#include "runtime/record/recording.h"

/* A step that ends such frames at the thread's last stamp, if the time since is not theirs. */
bool unwatched_settle(struct recording *recording);

/* Generated code, such as a JVM's, runs on for long without an event, and leaves old return
 * addresses on the stack. So a function that it has called ends at the jump, and this step says so.
 */
extern _Atomic bool unwatched_has_told_of_generated_code INTERNAL;
bool unwatched_tell_of_generated_code(struct recording *recording, const struct hook_call *call);

#endif
