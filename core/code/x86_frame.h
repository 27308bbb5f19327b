/* Finds a frame's return address by reading the code of its function. That serves where there are
 * no unwind tables, as in all 32-bit Windows code. It follows what the instructions do to the stack
 * pointer (sp) and the frame pointer (fp), either onward to a return, or from the function's entry.
 * One thread at a time may use a reader. */
#ifndef CORE_CODE_X86_FRAME_H
#define CORE_CODE_X86_FRAME_H

#include "core/base/address_space.h"

enum x86_frame_base { X86_FRAME_UNKNOWN, X86_FRAME_FROM_SP, X86_FRAME_FROM_FP };
enum { X86_FP_UNCHANGED = 0, X86_FP_LOST = INT32_MIN, X86_POPS_UNKNOWN = -1 };

/* A 32-bit function may take its own arguments off the stack. After a call through a pointer,
 * nothing tells whether it did, and the frame is no longer exact. Its return address then lies at
 * or above `return_at` for x86_frame_by_return, and at or below for x86_frame_by_entry. */
struct x86_frame {
    uint8_t base;
    bool is_exact;
    int32_t return_at;   /* from the base register */
    int32_t saved_fp_at; /* from the return address, or X86_FP_UNCHANGED or X86_FP_LOST */
    int32_t pops_bytes;  /* the arguments that its return takes off, or X86_POPS_UNKNOWN */
    /* The code goes on where it cannot be followed, so the goal may be reachable after all. */
    bool has_open_end;
};

struct x86_frame_reader;

/* Returns NULL without memory. */
struct x86_frame_reader *x86_frame_reader_create(struct address_space code, bool is_32);
void x86_frame_reader_destroy(struct x86_frame_reader *reader);

/* Call this when code has been replaced. */
void x86_frame_reader_forget(struct x86_frame_reader *reader);

/* The frame of a thread that is about to run the instruction at `pc`. */
struct x86_frame x86_frame_by_return(struct x86_frame_reader *reader, uint64_t pc);

/* The same for the function that starts at `entry`. With `is_in_call`, `pc` is a return address,
 * and the frame is that before the call. Returns false if no way leads from `entry` to `pc`. */
bool x86_frame_by_entry(struct x86_frame_reader *reader, uint64_t entry, uint64_t pc,
                        bool is_in_call, struct x86_frame *frame);

/* Tells whether a call instruction ends at `address`, and gives its target, or 0 for a call through
 * a register. */
bool x86_frame_follows_call(struct x86_frame_reader *reader, uint64_t address, uint64_t *target);

#endif
