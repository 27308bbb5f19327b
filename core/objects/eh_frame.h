/* Reads the unwind tables (.eh_frame) of a module that is loaded in this process: where a stack
 * frame ends, where it saved the frame pointer, and which code a function covers. libgcc has a
 * reader too, but that one may lock and allocate. This one is safe in a signal handler. */
#ifndef CORE_OBJECTS_EH_FRAME_H
#define CORE_OBJECTS_EH_FRAME_H

#include "core/base/buffer.h"

/* How to compute the caller's stack pointer (sp) from a frame's sp or frame pointer (fp). */
enum frame_base {
    FRAME_BASE_UNKNOWN,
    FRAME_BASE_SP,         /* the caller's sp is sp + offset */
    FRAME_BASE_FP,         /* it is fp + offset */
    FRAME_BASE_THROUGH_FP, /* it is stored at fp + offset, in a frame that realigns the stack */
};

/* How to step from a frame to its caller, at one instruction. */
struct frame_rule {
    enum frame_base base;
    int64_t offset;
    int64_t saved_fp_offset;     /* from the caller's sp; 0 if fp is unchanged */
    int64_t saved_return_offset; /* from the caller's sp; 0 if it is still in its register */
    bool is_outermost;
};

/* These return the entry that may cover `pc`, or NULL. The first searches the index in
 * .eh_frame_hdr, and the second reads all of .eh_frame. */
const uint8_t *eh_frame_find_indexed(const uint8_t *header, uint64_t pc);
const uint8_t *eh_frame_find_unindexed(struct span eh_frame, uint64_t pc);

/* The entry in a row of that index, and where its code starts. NULL past the last row. */
const uint8_t *eh_frame_row(const uint8_t *header, uint32_t row, uint64_t *start);

/* Gives the rule at `pc`, and the start of the entry's code. Returns false if the entry does not
 * cover `pc` or cannot be understood. */
bool eh_frame_rule(const uint8_t *entry, uint64_t pc, struct frame_rule *rule, uint64_t *start);

struct frame_extent {
    uint64_t start, bytes;
    uint64_t handlers; /* the address of its table of exception handlers, or 0 */
};

/* Gives the range of code that an entry covers. Returns false if `pc` is not in that range. */
bool eh_frame_extent(const uint8_t *entry, uint64_t pc, struct frame_extent *extent);

/* The routine that the unwinder asks where an exception lands in a function. */
struct frame_personality {
    uint64_t address;
    bool is_indirect;  /* the address is that of a pointer to the routine */
    const void *field; /* where the tables have the address, if that takes 4 bytes, or NULL */
};

/* Finds the next routine that .eh_frame names, and takes what it has read off `eh_frame`. */
bool eh_frame_next_personality(struct span *eh_frame, struct frame_personality *personality);

/* An exception that passes through the code from `start` on is sent to `address`. */
struct landing_pad {
    uint64_t start, bytes, address;
};

/* Appends a struct landing_pad for each row of a table of exception handlers. `handlers` begins
 * with the table, and `start` is where its code begins. Returns false if the table cannot be
 * understood. It allocates, so a signal handler must not call it. */
bool eh_frame_landing_pads(struct span handlers, uint64_t start, struct buffer *pads);

#endif
