/* Finds the frame of an x86 function whose start no table gives. Any thread may call it. */
#ifndef TOOLS_CTL_SAMPLING_NEARBY_ENTRY_H
#define TOOLS_CTL_SAMPLING_NEARBY_ENTRY_H

#include "core/code/x86_frame.h"

/* How much code before an instruction is searched for the start of its function. */
enum { NEARBY_ENTRY_BYTES = 32 << 10 };

struct nearby_code {
    struct x86_frame_reader *reader;
    struct address_space space;
    bool is_32;
    uint64_t
        start; /* less than NEARBY_ENTRY_BYTES before the instruction, and all code from there */
};

/* This is x86_frame_by_entry for the earliest place that may be the function's start, and that has
 * a way to the instruction. Returns false if there is none. */
bool nearby_entry_frame(struct nearby_code code, uint64_t pc, bool is_in_call,
                        struct x86_frame *frame);

#endif
