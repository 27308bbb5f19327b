/* Gets a walk on where the unwind tables do not suffice. Each guess is checked against the code
 * that made the call. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_GUESSED_STEP_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_GUESSED_STEP_H

#include "tools/ctl/sampling/linux/walk/walk.h"

/* Steps out of a function without tables, such as one that was compiled at run time. */
bool step_by_guess(struct walk *walk);

/* Steps out of x86 code in a file without tables, such as musl, by reading its instructions. */
bool step_by_instructions(struct walk *walk, struct code_file *file, uint64_t offset);

/* Steps to the code that a signal interrupted, if the frame in hand is the end of its handler. */
bool step_out_of_signal(struct walk *walk);

/* Of a blocked thread, the kernel tells only the stack pointer and the pc. This finds the frame
 * pointer of the frame in hand, whose function must have tables and keep one. */
bool recover_frame_pointer(struct walk *walk);

#endif
