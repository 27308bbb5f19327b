/* Splits an x86-64 instruction into its fields, in the legacy, VEX, XOP and EVEX encodings. It
 * knows lengths and not meanings, so it accepts some bytes that no processor does. Safe anywhere.
 */
#ifndef CORE_CODE_X86_INSTRUCTION_H
#define CORE_CODE_X86_INSTRUCTION_H

#include "core/base/buffer.h"

enum { X86_LONGEST_BYTES = 15 };

enum x86_register {
    X86_RAX,
    X86_RCX,
    X86_RDX,
    X86_RBX,
    X86_RSP,
    X86_RBP,
    X86_RSI,
    X86_RDI,
    X86_R11 = 11,
    X86_RIP = 16,
    X86_NO_REGISTER,
};

enum x86_encoding { X86_LEGACY, X86_VEX, X86_XOP, X86_EVEX };
enum x86_map { X86_MAP_PLAIN, X86_MAP_0F, X86_MAP_0F38, X86_MAP_0F3A };

enum x86_prefix {
    X86_OPERAND_SIZE = 1,
    X86_ADDRESS_SIZE = 2,
    X86_REPEAT = 4,
    X86_REPEAT_UNEQUAL = 8,
    X86_FS_OR_GS = 16,
    X86_REX = 32,
    X86_WIDE = 64,
};

struct x86_instruction {
    uint8_t bytes, opcode_at;
    uint8_t encoding, map, opcode, prefixes;
    uint8_t vector_bytes;
    uint8_t reg; /* ModRM's field, whose low bits may extend the opcode */
    uint8_t rm;  /* the register in ModRM, or else the one that the opcode's low bits would name */
    bool has_memory;
    uint8_t base, index;
    int32_t displacement; /* as encoded: EVEX scales one of a single byte */
    int64_t immediate;    /* sign-extended; also the distance of a branch */
};

/* False if `code` does not start with a whole instruction. */
bool x86_decode(struct span code, struct x86_instruction *instruction);

enum x86_flow { X86_GO_ON, X86_CALL, X86_JUMP, X86_BRANCH, X86_RETURN, X86_TRAP };

enum x86_flow x86_flow_of(const struct x86_instruction *instruction);

#endif
