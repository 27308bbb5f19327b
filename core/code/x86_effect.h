/* Tells what an x86-64 instruction does to the flow of control, the general registers and the stack
 * frame. Where the effect is not known exactly, the answer claims more changes than really happen.
 * It is safe on any thread and in a signal handler. */
#ifndef CORE_CODE_X86_EFFECT_H
#define CORE_CODE_X86_EFFECT_H

#include "core/code/x86_instruction.h"

/* The calling convention of this system. A bare hook is one that takes no arguments, such as
 * __fentry__ or _penter. MSVC calls its hooks at places where the flags are still in use. */
#ifdef _WIN32
enum { X86_CALLER_SAVED = 0x0f07, X86_FIRST_ARGUMENT = X86_RCX, X86_BARE_HOOKS_KEEP_FLAGS = true };
#else
enum { X86_CALLER_SAVED = 0x0fc7, X86_FIRST_ARGUMENT = X86_RDI, X86_BARE_HOOKS_KEEP_FLAGS = false };
#endif

/* How the instruction uses the `address` of its effect. */
enum x86_reference {
    X86_NO_ADDRESS,
    X86_VALUE,   /* as a constant, or as the target of a branch */
    X86_POINTER, /* as the place that it reads its operand or target from */
    X86_TABLE,   /* as a base that it adds a register to */
};

/* How the instruction moves a value into the place `to`. */
enum x86_transfer {
    X86_NO_TRANSFER,
    X86_SET,     /* `to` gets the value or the word at the pointer */
    X86_COPY,    /* `to` gets what is in `from` */
    X86_COPY_IF, /* the same, or `to` keeps its value */
};

/* A place that holds a value: a register, or memory at an offset from rsp or rbp. */
struct x86_place {
    int32_t offset;
    uint8_t reg;
    bool is_memory;
};

/* An offset in `from` counts from the registers as they are before the instruction, and an offset
 * in `to` from the registers as they are after it. */
struct x86_effect {
    uint64_t address;
    struct x86_place from, to;
    int32_t stack_step; /* added to rsp, which is then not among the changed registers */
    uint16_t changed;   /* a bit for each register */
    /* The bytes written at `to`, or X86_ANYWHERE if the offset from the register is unknown. */
    uint16_t stored_bytes;
    uint8_t flow, reference, transfer;
    bool does_nothing;
    bool is_padding; /* not set for endbr64, which marks the target of an indirect branch */
};

enum { X86_ANYWHERE = UINT16_MAX };

struct x86_effect x86_effect_of(const struct x86_instruction *instruction, uint64_t address);

/* Tells whether the code at `address`, whose bytes are `text`, is a stub that does nothing but jump
 * elsewhere, as a PLT slot does. If so, `jump` is the effect of that jump. */
bool x86_is_stub(struct span text, uint64_t address, struct x86_effect *jump);

/* Returns the byte that disarms a call or jump when it is stored at `opcode_at`, or 0 if there is
 * none. A disarmed call only changes the flags, and a disarmed jump returns. Because one byte
 * changes, a thread that runs the code meanwhile sees either the whole old instruction or the whole
 * new one. */
uint8_t x86_disarming_byte(const struct x86_instruction *instruction);

/* Returns the two bytes that, stored at the opcode, turn the call at `address` into a jump over
 * itself. Returns 0 if they would not lie in one aligned 8-byte word, because another thread could
 * then see only one of them. */
uint16_t x86_skipping_jump(const struct x86_instruction *instruction, uint64_t address);

#endif
