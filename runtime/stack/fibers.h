/* Follows a thread from one stack to another. A thread's frames are always those of the stack that
 * it runs on; the others are parked. For the hooks. Results are those of recording.h. */
#ifndef RUNTIME_STACK_FIBERS_H
#define RUNTIME_STACK_FIBERS_H

#include "runtime/record/recording.h"
#include "runtime/stack/locate.h"
#include "runtime/stack/saved_set.h"

void fibers_set_main_stack_top(uint64_t address);

/* Finds the call's place, after a switch of stacks if need be. Only an exit that belongs to no
 * stack is left unfound. */
bool fibers_place(struct recording *recording, const struct hook_call *call,
                  struct placement *place);

/* The thread is about to run the fiber of this name, or its own stack for 0. */
bool fibers_switch_by_name(struct recording *recording, uint64_t name);

/* Makes a parked stack the thread's, in the place of an empty one, and destroys it. */
bool fibers_resume(struct recording *recording, struct saved_stack *stack);

/* With signals blocked, for a record that may have been another thread's. */
void fibers_begin_thread(struct thread *thread);

/* The thread ends: its own frames are closed, and a fiber's are left for other threads. */
bool fibers_leave_thread(struct recording *recording);

/* In a forked child, before its state is cleared. The child keeps the saved stacks, unless another
 * thread of the parent was in the middle of changing them. */
void fibers_drop_if_torn(void);

#endif
