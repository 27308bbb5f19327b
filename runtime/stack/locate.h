/* Finds where a hook call belongs in a stack of frames when the quick tests cannot tell: after an
 * exception or longjmp, below code without hooks, in a signal handler, or on another fiber. It
 * walks up the machine's stack by the unwind tables until it meets a frame that it knows. It
 * changes nothing, and is safe anywhere. */
#ifndef RUNTIME_STACK_LOCATE_H
#define RUNTIME_STACK_LOCATE_H

#include "runtime/record/frames.h"

struct stack_view {
    const struct live_frame *frames;
    uint32_t depth, signal_depth;
    uint64_t reach_bytes; /* how far below its frames this stack is sure to extend */
};

struct placement {
    bool is_found;      /* the call runs on this stack */
    bool is_guess;      /* unwind tables were missing on the way */
    bool is_inlined;    /* an entry that shares its parent's machine frame */
    bool is_direct;     /* an entry that its parent called itself */
    bool is_exiting;    /* an exit that belongs to the frame at `depth` */
    bool is_in_handler; /* a signal frame lies on the way */
    uint32_t depth;     /* of the parent or the exiting frame; those above it were abandoned */
    uint64_t caller_sp; /* the stack pointer from which the function was called, or 0 */

    /* The return address of the call that the machine frame at `depth` is making, or 0. It is
     * unknown if the function has taken the place of an abandoned one. */
    uint64_t site;
    bool has_replaced_holder;

    /* If the walk found nothing: the part of the stack that it covered, and why it ended. */
    uint64_t low_sp, high_sp;
    enum unwind_result end;
};

struct placement locate(const struct stack_view *stack, const struct hook_call *call);

#endif
