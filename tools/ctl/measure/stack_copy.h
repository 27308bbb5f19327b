/* Copies the stack of a thread that goes on running. One thread at a time. */
#ifndef TOOLS_CTL_MEASURE_STACK_COPY_H
#define TOOLS_CTL_MEASURE_STACK_COPY_H

#include "tools/ctl/measure/names.h"

struct copied_frame {
    uint64_t function, call_site;
    uint32_t hook_site;
    uint32_t is_inlined; /* no padding, so that copies can be hashed */
};

/* All zero is ready for use. */
struct stack_copy {
    struct buffer frames; /* outermost first. `failed` means that memory ran out */
    uint64_t state;       /* the thread's, just before */
    size_t steady_count;  /* of the frames that a few further looks found unchanged */
    size_t firm_count;    /* and that many did */
};

/* False if the live file lacks the thread's frames. */
bool stack_copy_take(struct stack_copy *copy, struct live_file *live,
                     const struct live_thread *thread);

/* How many frames, from the outermost, belong together. */
size_t stack_copy_sound_count(const struct stack_copy *copy, struct names *names);

static inline const struct copied_frame *stack_copy_frames(const struct stack_copy *copy)
{
    return (const void *)copy->frames.data;
}

#endif
