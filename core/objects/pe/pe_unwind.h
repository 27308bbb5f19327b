/* Turns the unwind data of 64-bit Windows code (.pdata and .xdata) into a rule for finding a
 * frame's caller. RtlVirtualUnwind would need all registers, could fault, reads only its own
 * process, and gives no rule to cache. The data may be damaged. Any thread may call it. */
#ifndef CORE_OBJECTS_PE_PE_UNWIND_H
#define CORE_OBJECTS_PE_PE_UNWIND_H

#include "core/base/address_space.h"
#include "core/base/cursor.h"
#include "core/objects/pe/pe.h"

enum { PE_REGISTERS = 16, PE_LONGEST_CHAIN = 32 };

/* The first byte of a function's unwind data. */
enum {
    PE_VERSION_MASK = 7,
    PE_LATEST_VERSION = 2,
    PE_HAS_HANDLER = 3 << 3,
    PE_IS_CHAINED = 4 << 3
};

enum {
    PE_PUSH_REGISTER,
    PE_ALLOCATE_LARGE,
    PE_ALLOCATE_SMALL,
    PE_SET_FRAME,
    PE_SAVE_REGISTER,
    PE_SAVE_REGISTER_FAR,
    PE_EPILOGUE,
    PE_SAVE_VECTOR = 8,
    PE_SAVE_VECTOR_FAR,
    PE_PUSH_TRAP_FRAME,
};

/* One step of a prologue, which is over after `done_at` bytes of it. */
struct pe_unwind_code {
    unsigned done_at, operation, operand;
    struct span more; /* a size or an offset that is too large for the operand */
};

/* Returns false after the last. */
bool pe_take_unwind_code(struct cursor *codes, struct pe_unwind_code *code);

/* Finds the entry of the unwind table that covers an offset. */
bool pe_find_function(const struct pe *pe, uint64_t offset, struct pe_function *entry);

/* How to step from a frame to its caller, at one instruction. Offsets count from the register
 * `base`, and registers have the numbers of enum x86_register. */
struct pe_frame_rule {
    uint8_t base;
    /* The system interrupted the caller. Its stack pointer is then stored three words above the
     * return address. */
    bool is_trap;
    uint16_t saved; /* a bit for each register that has a place in `saved_at` */
    int64_t return_at;
    int64_t saved_at[PE_REGISTERS];
};

/* Gives the rule at `pc`, which `part` of the module at `module` covers. Returns false if the data
 * cannot be understood. */
bool pe_frame_rule(struct address_space space, uint64_t module, struct pe_function part,
                   uint64_t pc, struct pe_frame_rule *rule);

#endif
