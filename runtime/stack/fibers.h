/* Follows a thread from one stack to another. A thread's frames are always those of the stack that
 * it runs on, and the frames of other stacks are saved until they run again. For the hooks. Steps
 * return what recording.h describes. */
#ifndef RUNTIME_STACK_FIBERS_H
#define RUNTIME_STACK_FIBERS_H

#include "runtime/record/recording.h"
#include "runtime/stack/locate.h"
#include "runtime/stack/saved_set.h"

void fibers_set_main_stack_top(uint64_t address);

/* After an attach, a stack may hold calls that no hook has seen begin. Such a walk returns how many
 * of them are open around a hook's call. It also fills in frames 1 to `depth`, unless that is 0. */
typedef uint32_t open_frames_finder(const struct hook_call *call, struct live_frame *frames,
                                    uint32_t depth);
void fibers_find_open_frames_by(open_frames_finder *walk);

/* A step that finds the call's place among the frames. If the call is on another stack, it switches
 * to that stack first. Only an exit that belongs to no stack is left without a place. */
bool fibers_place(struct recording *recording, const struct hook_call *call,
                  struct placement *place);

/* A step for a thread that is about to run the fiber of this name, or its own stack if the name is
 * 0. */
bool fibers_switch_by_name(struct recording *recording, uint64_t name);

/* A step that gives a thread without frames those of a saved stack, and destroys the saved copy. */
bool fibers_resume(struct recording *recording, struct saved_stack *stack);

/* Clears what an earlier thread may have left in this record. With signals blocked. */
void fibers_begin_thread(struct thread *thread);

/* A step for a thread that exits. Its own frames are closed, and a fiber's are saved for other
 * threads to resume. */
bool fibers_leave_thread(struct recording *recording);

/* In a forked child, before its state is cleared. The child keeps the saved stacks, unless another
 * thread of the parent was in the middle of changing them. */
void fibers_drop_if_torn(void);

#endif
