/* Reads from DWARF call frame information the little that the hooks need: where a frame ends, and
 * where it saved the frame pointer. libgcc's reader may lock and allocate. Safe in a signal
 * handler. */
#ifndef CORE_OBJECTS_EH_FRAME_H
#define CORE_OBJECTS_EH_FRAME_H

#include "core/base/buffer.h"

enum frame_base {
    FRAME_BASE_UNKNOWN,
    FRAME_BASE_SP,         /* the caller's sp is sp + offset */
    FRAME_BASE_FP,         /* fp + offset */
    FRAME_BASE_THROUGH_FP, /* the word at fp + offset, in a frame that realigns the stack */
};

struct frame_rule {
    enum frame_base base;
    int64_t offset;
    int64_t saved_fp_offset;     /* from the caller's sp; 0 if fp is unchanged */
    int64_t saved_return_offset; /* likewise; 0 if it is in its register */
    bool is_outermost;
};

/* The entry that may cover `pc`, by .eh_frame_hdr or by reading all of .eh_frame. NULL for none. */
const uint8_t *eh_frame_find_indexed(const uint8_t *header, uint64_t pc);
const uint8_t *eh_frame_find_unindexed(struct span eh_frame, uint64_t pc);

/* False if the entry does not cover `pc` or cannot be understood. */
bool eh_frame_rule(const uint8_t *entry, uint64_t pc, struct frame_rule *rule, uint64_t *start);

struct frame_extent {
    uint64_t start, bytes;
    uint64_t handlers; /* the address of its table of exception handlers, or 0 */
};

/* False if the entry does not cover `pc`. */
bool eh_frame_extent(const uint8_t *entry, uint64_t pc, struct frame_extent *extent);

/* Where an exception that passes through a range of code is sent. */
struct landing_pad {
    uint64_t start, bytes, address;
};

/* Appends those of the code at `start`, whose table `handlers` begins with. It allocates, so it is
 * not for a signal handler. False if the table cannot be understood. */
bool eh_frame_landing_pads(struct span handlers, uint64_t start, struct buffer *pads);

#endif
