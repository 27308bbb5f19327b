#include "runtime/threads/thread_stack.h"

#include <string.h>

#include "runtime/state/failure.h"
#include "runtime/state/heap.h"
#include "runtime/state/this_process.h"
#include "runtime/threads/threads.h"

enum { FIRST_STACK_BYTES = 2 << 10 };

bool thread_stack_grow(struct thread *thread)
{
    size_t used_bytes = thread->stack.capacity * sizeof(struct live_frame);
    if (thread->stack.capacity > LIMIT_STACK_FRAMES) {
        recording_fail("record", "a stack", "it is deeper than 16,777,216 frames");
        return false;
    }
    struct live_memory memory =
        thread_add_block(thread, used_bytes ? used_bytes * 2 : FIRST_STACK_BYTES, true);
    if (!memory.at) {
        recording_fail("record", "a stack", "out of memory");
        return false;
    }
    /* Clearing the block takes its page faults now, while they count as a stall. */
    size_t bytes = (size_t)1 << memory.order;
    memset(memory.at, 0, bytes);
    if (used_bytes)
        memcpy(memory.at, thread->stack.frames, used_bytes);
    size_t capacity = bytes / sizeof(struct live_frame);
    thread->stack.frames = memory.at;
    thread->stack.capacity =
        capacity > LIMIT_STACK_FRAMES ? LIMIT_STACK_FRAMES + 1 : (uint32_t)capacity;
    thread->live->frames = memory.offset ? live_block(memory.offset, memory.order) : 0;
    return true;
}

void thread_stack_drop_saved(struct thread *thread)
{
    saved_stack_destroy(thread->stack.saved_own_stack);
    thread->stack.saved_own_stack = NULL;
}

void thread_stack_leave_fiber(struct thread *thread)
{
    struct thread **link = &this_process.fibers.threads_on_fibers;
    while (*link && *link != thread)
        link = &(*link)->stack.next_on_fiber;
    if (*link)
        *link = thread->stack.next_on_fiber;
}

void thread_stack_forget_fiber(struct thread *thread)
{
    thread_stack_drop_saved(thread);
    if (thread->stack.identity.is_own || thread->stack.identity.name)
        return;
    lock_take(&this_process.fibers.lock);
    thread_stack_leave_fiber(thread);
    lock_release(&this_process.fibers.lock);
    thread->stack.identity = (struct stack_identity){.is_own = true};
}

static size_t bytes_for(uint32_t depth)
{
    return sizeof(struct saved_stack) + ((size_t)depth + 1) * sizeof(struct live_frame);
}

size_t saved_stack_bytes(const struct saved_stack *stack)
{
    return bytes_for(stack->depth);
}

struct saved_stack *saved_stack_create(const struct live_frame *frames, uint32_t depth,
                                       struct stack_identity identity)
{
    struct saved_stack *stack = heap_allocate(bytes_for(depth));
    if (!stack)
        return NULL;
    stack->identity = identity;
    stack->depth = depth;
    if (frames)
        memcpy(stack->frames, frames, ((size_t)depth + 1) * sizeof *frames);
    return stack;
}

void saved_stack_destroy(struct saved_stack *stack)
{
    if (stack)
        heap_free(stack, bytes_for(stack->depth));
}
