/* A thread's stack of frames, which lists the calls that are open, and saved copies of such stacks.
 * A thread that runs fibers has the frames of one stack at a time, and the others are saved. For
 * the thread itself, with signals blocked. */
#ifndef RUNTIME_THREADS_THREAD_STACK_H
#define RUNTIME_THREADS_THREAD_STACK_H

#include <stdbool.h>
#include <stddef.h>

#include "core/format/live.h"

struct thread;

/* Tells one stack from another. It stays with a fiber's frames while they are saved. */
struct stack_identity {
    uint64_t id;           /* as in the trace; 0 for a thread's own stack */
    uint64_t name;         /* from trace_fiber_switch, or 0 */
    uint32_t signal_depth; /* of the lowest FRAME_SIGNAL, if that frame is still there */
    uint32_t armings;      /* the count of armings at which the frames were saved */
    bool is_own;           /* the stack is the thread's own, and not a fiber's */
};

/* The frames of a stack that is not running. The links and the key are for stack/saved_set.c. */
struct saved_stack {
    struct saved_stack *below, *above;
    struct saved_stack *older, *younger;
    uint64_t key;
    struct stack_identity identity;
    uint32_t depth;
    struct live_frame frames[]; /* frame 0 is the sentinel */
};

/* The calls that are open on the stack that a thread runs on now. */
struct thread_stack {
    struct live_frame *_Atomic frames;
    uint32_t capacity;
    struct stack_identity identity;
    uint64_t outermost_sp;               /* where the thread's own stack ends, or 0 if unknown */
    struct saved_stack *saved_own_stack; /* the thread's own frames, while it runs a fiber */
    struct thread *next_on_fiber;        /* in the list of threads that are on a fiber */
    _Atomic bool was_taken;              /* another thread has resumed this fiber */
};

/* Doubles the room for frames. If that is not possible, it ends recording and returns false. */
bool thread_stack_grow(struct thread *thread);

/* Destroys the saved copy of the thread's own stack, if there is one. */
void thread_stack_drop_saved(struct thread *thread);

/* Takes the thread off the list of threads that are on fibers. The caller has the fibers' lock. */
void thread_stack_leave_fiber(struct thread *thread);

/* For a thread that has run without hooks. Unless the program has announced a fiber, the thread is
 * taken to be on its own stack until a call shows otherwise. */
void thread_stack_forget_fiber(struct thread *thread);

/* Without `frames`, all are zero. NULL without memory. */
struct saved_stack *saved_stack_create(const struct live_frame *frames, uint32_t depth,
                                       struct stack_identity identity);
void saved_stack_destroy(struct saved_stack *stack);
size_t saved_stack_bytes(const struct saved_stack *stack);

#endif
