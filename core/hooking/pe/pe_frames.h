/* Describes the stack frame at any instruction of a 64-bit PE file, and from that makes the unwind
 * data of its trampolines. The file may be damaged. Any thread may call it. */
#ifndef CORE_HOOKING_PE_PE_FRAMES_H
#define CORE_HOOKING_PE_PE_FRAMES_H

#include "core/hooking/plan.h"
#include "core/objects/pe/pe.h"

/* What the planner's frame_at returns, for an offset from the module's base. */
uint64_t pe_frame_at(const struct pe *pe, uint64_t offset);

/* The unwind data that follows a plan's trampolines. Its offsets count from the first of them. */
struct pe_trampoline_table {
    uint32_t entries_at, count;
};

/* Appends that data to the trampolines, of which the plan's code begins at `code_offset` in the
 * module. An instruction that has moved out of a function with an exception handler gets the one
 * at the address `relay`. */
struct pe_trampoline_table pe_describe_trampolines(const struct pe *pe, uint32_t code_offset,
                                                   uint64_t relay, struct plan *plan);

#endif
