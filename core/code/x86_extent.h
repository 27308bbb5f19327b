/* Tells from the code alone where functions begin, for modules that have no table of them. Any
 * thread may call it. */
#ifndef CORE_CODE_X86_EXTENT_H
#define CORE_CODE_X86_EXTENT_H

#include "core/base/address_space.h"
#include "core/code/x86_instruction.h"

/* Whether this jump takes its target from a table at a fixed address, as a `switch` does. */
bool x86_is_table_jump(const struct x86_instruction *instruction);

/* Whether the code at `address`, which follows a call, looks like the gap between two functions or
 * like the start of one. */
bool x86_may_start_function(struct span code, uint64_t address);

/* In 32-bit Delphi, a `finally` block ends by returning to an address that its own routine has
 * pushed. If such an end starts the code, this returns the distance to that address, or else 0. */
size_t x86_finally_exit_bytes(struct span code);

/* What is known about each byte of a stretch of code. */
enum x86_mark {
    X86_UNMARKED,
    X86_UNLIKELY_START, /* nothing falls through to here, but a branch reaches over it */
    X86_LIKELY_START,   /* nothing falls through or branches to here from the code around it */
    X86_START,          /* a symbol is here, or a call leads here */
    X86_SKIPPED,        /* the byte is part of a function whose extent is known */
};

/* Adds the starts of functions to `marks`, which has a byte for each of `code`. `tables` must give
 * the module's data at the addresses that the code, which lies at `address`, has for it. */
void x86_mark_starts(struct span code, uint64_t address, bool is_32, struct address_space tables,
                     uint8_t *marks);

#endif
