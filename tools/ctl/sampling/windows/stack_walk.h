/* Finds the frames in a copy of a Windows thread's stack. 64-bit code has unwind tables, and for
 * 32-bit code the instructions are read instead. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_WINDOWS_STACK_WALK_H
#define TOOLS_CTL_SAMPLING_WINDOWS_STACK_WALK_H

#include "core/code/x86_frame.h"
#include "core/objects/pe/pe_unwind.h"
#include "tools/ctl/sampling/windows/process_code.h"

/* A thread as it stood while it was suspended. */
struct stopped_thread {
    uint64_t pc;
    uint64_t registers[PE_REGISTERS]; /* by enum x86_register */
    struct span stack;                /* from the stack pointer on */
    bool has_top;                     /* the copy reaches to the end of the stack */
};

/* Walks the stacks of one process. Set up `code`, and leave the rest zero. */
struct stack_walker {
    struct process_code code;

    struct x86_frame_reader *reader;
    uint64_t generation;       /* of the code, when the tables below were begun */
    struct keyed_table places; /* what is known about each instruction that was met */
    struct keyed_table routes; /* whether a call of one address can lead to another */

    struct buffer frames;
    bool lacked_stack; /* the latest walk looked beyond the end of the copy */
};

void stack_walker_deinit(struct stack_walker *walker);

/* Puts the ids of the frames into walker->frames, innermost first. Returns whether the walk got to
 * the start of the thread. */
bool stack_walker_walk(struct stack_walker *walker, const struct stopped_thread *thread);

/* Whether `pc` is where one of the system's stubs goes on after it has called the kernel. */
bool stack_walker_is_in_system_call(struct stack_walker *walker, uint64_t pc);

#endif
