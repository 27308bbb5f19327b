/* What an x86-64 instruction does to the flow of control, the general registers and the stack
 * frame. Where that is not known, it is said to change more than it does. Safe anywhere. */
#ifndef CORE_CODE_X86_EFFECT_H
#define CORE_CODE_X86_EFFECT_H

#include "core/code/x86_instruction.h"

/* The calling convention. MSVC calls its hooks where the flags are live. */
#ifdef _WIN32
enum { X86_CALLER_SAVED = 0x0f07, X86_FIRST_ARGUMENT = X86_RCX, X86_BARE_HOOKS_KEEP_FLAGS = true };
#else
enum { X86_CALLER_SAVED = 0x0fc7, X86_FIRST_ARGUMENT = X86_RDI, X86_BARE_HOOKS_KEEP_FLAGS = false };
#endif

/* What `address` is to the instruction. */
enum x86_reference {
    X86_NO_ADDRESS,
    X86_VALUE,   /* a constant, or the target of a branch */
    X86_POINTER, /* where the operand, or the target, is read from */
    X86_TABLE,   /* what a register is added to */
};

enum x86_transfer {
    X86_NO_TRANSFER,
    X86_SET,     /* `to` gets the value or the word at the pointer */
    X86_COPY,    /* `to` gets what is in `from` */
    X86_COPY_IF, /* or keeps what it has */
};

/* A register, or memory at an offset from rsp or rbp. */
struct x86_place {
    int32_t offset;
    uint8_t reg;
    bool is_memory;
};

/* `from` is relative to the registers before the instruction, and `to` to those after it. */
struct x86_effect {
    uint64_t address;
    struct x86_place from, to;
    int32_t stack_step;    /* added to rsp, which is then not among the changed registers */
    uint16_t changed;      /* a bit for each register */
    uint16_t stored_bytes; /* at `to`; X86_ANYWHERE for some place off its register */
    uint8_t flow, reference, transfer;
    bool does_nothing;
    bool is_padding; /* which a mark for indirect branches is not */
};

enum { X86_ANYWHERE = UINT16_MAX };

struct x86_effect x86_effect_of(const struct x86_instruction *instruction, uint64_t address);

/* The byte to put at `opcode_at`, so that a call does nothing but change the flags, or a jump
 * returns. A thread that runs it meanwhile sees one whole instruction or the other. 0 for none. */
uint8_t x86_disarming_byte(const struct x86_instruction *instruction);

/* The two bytes that, from the opcode on, turn the call at `address` into a jump over itself. 0 if
 * they would not lie in one aligned word of 8 bytes, since a thread could then see only one. */
uint16_t x86_skipping_jump(const struct x86_instruction *instruction, uint64_t address);

#endif
