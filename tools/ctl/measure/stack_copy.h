/* Copies the stack of a thread out of the live file while the thread goes on running, and tells how
 * much of the copy can be trusted. One thread at a time may use a copy. */
#ifndef TOOLS_CTL_MEASURE_STACK_COPY_H
#define TOOLS_CTL_MEASURE_STACK_COPY_H

#include "tools/ctl/measure/names.h"

struct copied_frame {
    uint64_t function, call_site;
    uint32_t hook_site;
    uint32_t is_inlined; /* not a bool, since copies are hashed and must have no padding */
};

/* All zero is ready for use. */
struct stack_copy {
    struct buffer frames; /* outermost first. `failed` means that memory ran out */
    uint64_t state;       /* the thread's state word, just before the copy */
    size_t steady_count;  /* how many frames a few further looks found unchanged */
    size_t firm_count;    /* how many frames all further looks found unchanged */
};

/* Returns false if the live file lacks the thread's frames. */
bool stack_copy_take(struct stack_copy *copy, struct live_file *live,
                     const struct live_thread *thread);

/* Returns how many frames, from the outermost, are known to belong to one stack. */
size_t stack_copy_sound_count(const struct stack_copy *copy, struct names *names);

static inline const struct copied_frame *stack_copy_frames(const struct stack_copy *copy)
{
    return (const void *)copy->frames.data;
}

#endif
