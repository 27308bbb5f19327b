/* Splits an x86-64 instruction into its fields, in the legacy, VEX, XOP and EVEX encodings. It
 * knows the lengths of instructions but not their meanings, so it accepts some bytes that no
 * processor would. It is safe on any thread and in a signal handler. */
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
    uint8_t bytes, opcode_at, displacement_at;
    uint8_t encoding, map, opcode, prefixes;
    uint8_t vector_bytes;
    /* The reg field of the ModRM byte. For some opcodes its low bits select the operation
     * instead. */
    uint8_t reg;
    /* The register in ModRM's r/m field. Without ModRM it is the register that the opcode's low
     * bits would name. */
    uint8_t rm;
    bool has_memory;
    uint8_t base, index;
    int32_t displacement; /* as encoded, although EVEX scales a displacement of one byte */
    int64_t immediate;    /* sign-extended; also the distance of a branch */
};

/* Decodes the first instruction. Returns false if `code` does not start with a whole one. */
bool x86_decode(struct span code, struct x86_instruction *instruction);

/* The same for code of either width. In 32-bit code, an absolute address has no base. */
bool x86_decode_as(struct span code, bool is_32, struct x86_instruction *out);

/* Where control goes after an instruction. X86_GO_ON leads to the next instruction, and X86_BRANCH
 * is a conditional jump. */
enum x86_flow { X86_GO_ON, X86_CALL, X86_JUMP, X86_BRANCH, X86_RETURN, X86_TRAP };

enum x86_flow x86_flow_of(const struct x86_instruction *instruction);

#endif
