/* The calls that were open before their functions had hooks. They come from the unwind tables, and
 * are parts of paths but count as no calls. */
#ifndef RUNTIME_ATTACH_OPEN_FRAMES_H
#define RUNTIME_ATTACH_OPEN_FRAMES_H

#include "runtime/record/frames.h"
#include "runtime/writer/writer.h"

/* For a hook that has found no frame of its own stack, as fibers.h describes. */
uint32_t open_frames_walk(const struct hook_call *call, struct live_frame *frames, uint32_t depth);

/* For the writer: puts a thread's open calls into the trace, unless the thread has called a hook
 * and done that itself. `machine_frames` are as unwind_step gives them, innermost first, from when
 * the thread was stopped for writing the hooks. False if it has to be tried again in a later turn.
 * After the last thread comes threads_expect_prepared(false). */
bool open_frames_record(struct writer *writer, uint64_t os_id,
                        const struct machine_frame *machine_frames, size_t count);

#endif
