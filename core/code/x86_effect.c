#include "core/code/x86_effect.h"

#include "core/base/cursor.h"

/* What each opcode writes:
 *   .  no general register or memory    r  ModRM's register    m  its other operand    x  both
 *   a  rax and rdx                      o  the opcode's register, and for `O` rax too
 *   s  the registers of a string instruction                   v  a vector, if to memory
 *   g  as its group says                c  `m`, rax and rdx    ?  anything
 * A capital R, M or X, or `p` for `o`, writes a byte. */
static const char plain_writes[] = "MmRraa??MmRraa??"
                                   "MmRraa??MmRraa??"
                                   "MmRraa??MmRraa??"
                                   "MmRraa??......??"
                                   "????????????????"
                                   "........oooooooo"
                                   "???r????.r.r????"
                                   "................"
                                   "gg?g..XxMmRrmr??"
                                   "OOOOOOOOaa?.??.a"
                                   "aa..ssss..ssssss"
                                   "ppppppppoooooooo"
                                   "Mm..??Mm????.???"
                                   "MmMm???agggggggg"
                                   "sss.????..?.????"
                                   "????..gg......Mg";

static const char escaped_writes[] = "???????????.?.??"
                                     ".v.v...v......m."
                                     "????????.v.vrr.."
                                     "?a??????????????"
                                     "rrrrrrrrrrrrrrrr"
                                     "r..............."
                                     "................"
                                     "........??....mv"
                                     "................"
                                     "MMMMMMMMMMMMMMMM"
                                     "???.mm?????mmm?r"
                                     "?c?m??rrr?mmrrrr"
                                     "Xx.m.r.?oooooooo"
                                     "......vr........"
                                     ".......v........"
                                     "...............?";

enum { ALL_REGISTERS = 0xffff, X87_STATE_BYTES = 108 };

#define BIT(reg) (1u << (reg))

static int writes_of_group(const struct x86_instruction *in)
{
    unsigned member = in->reg & 7;
    switch (in->opcode) {
    case 0x80:
        return member == 7 ? '.' : 'M';
    case 0x81:
    case 0x83:
        return member == 7 ? '.' : 'm';
    case 0xf6:
        return member < 2 ? '.' : member < 4 ? 'M' : 'a';
    case 0xf7:
        return member < 2 ? '.' : member < 4 ? 'm' : 'a';
    case 0xff:
        return member < 2 ? 'm' : '.';
    default:
        return in->has_memory ? 'f' : in->opcode == 0xdf ? 'a' : '.';
    }
}

static int writes_of(const struct x86_instruction *in)
{
    uint8_t opcode = in->opcode;
    switch (in->map) {
    case X86_MAP_PLAIN:
        return plain_writes[opcode] == 'g' ? writes_of_group(in) : plain_writes[opcode];
    case X86_MAP_0F:
        if (opcode == 0x7e && in->prefixes & X86_REPEAT)
            return '.';
        /* The instructions on mask registers share the opcodes of setcc. */
        if (in->encoding != X86_LEGACY && (opcode & 0xf0) == 0x90)
            return 'x';
        return escaped_writes[opcode];
    case X86_MAP_0F38:
        return opcode >= 0xe0 ? '?' : 'v';
    case X86_MAP_0F3A:
        if (opcode >= 0x14 && opcode <= 0x17)
            return 'm';
        return opcode >= 0xf0 ? 'r' : (opcode & 0xfc) == 0x60 ? 's' : 'v';
    default:
        return '?';
    }
}

static struct x86_place in_register(unsigned reg)
{
    return (struct x86_place){.reg = (uint8_t)reg};
}

/* Returns the operand in ModRM's r/m field. For memory outside the stack frame, its register is
 * X86_NO_REGISTER. */
static struct x86_place operand_of(const struct x86_instruction *in)
{
    bool is_in_frame = in->has_memory && (in->base == X86_RSP || in->base == X86_RBP) &&
                       in->index == X86_NO_REGISTER &&
                       !(in->prefixes & (X86_FS_OR_GS | X86_ADDRESS_SIZE));
    return is_in_frame ? (struct x86_place){in->displacement, in->base, true} : in_register(in->rm);
}

/* Without a REX prefix, byte registers 4 to 7 are ah, ch, dh and bh: parts of registers 0 to 3. */
static unsigned bit_of(const struct x86_instruction *in, unsigned reg, bool is_byte)
{
    return BIT(is_byte && !(in->prefixes & X86_REX) && reg < 8 ? reg & 3 : reg);
}

static void note_writes(const struct x86_instruction *in, struct x86_effect *out)
{
    int writes = writes_of(in);
    bool is_byte = writes == 'R' || writes == 'M' || writes == 'X' || writes == 'p';
    unsigned operand_bytes = is_byte ? 1 : in->prefixes & X86_WIDE ? 8 : 4;
    unsigned changed = 0;
    unsigned stored_bytes = 0;
    if (writes == 'r' || writes == 'R' || writes == 'x' || writes == 'X')
        changed |= bit_of(in, in->reg, is_byte);
    if (writes == 'm' || writes == 'M' || writes == 'x' || writes == 'X' || writes == 'c' ||
        writes == 'o' || writes == 'O' || writes == 'p') {
        changed |= bit_of(in, in->rm, is_byte);
        stored_bytes = operand_bytes;
    }
    if (writes == 'a' || writes == 'c' || writes == 'O')
        changed |= BIT(X86_RAX) | BIT(X86_RDX);
    if (writes == 's')
        changed = BIT(X86_RAX) | BIT(X86_RCX) | BIT(X86_RSI) | BIT(X86_RDI);
    if (writes == 'v' || writes == 'f')
        stored_bytes = writes == 'v' ? in->vector_bytes : X87_STATE_BYTES;
    out->changed = (uint16_t)(writes == '?' ? ALL_REGISTERS : changed);
    if (stored_bytes && operand_of(in).is_memory) {
        out->to = operand_of(in);
        out->stored_bytes = (uint16_t)(in->encoding == X86_EVEX ? X86_ANYWHERE : stored_bytes);
    }
}

static void refer(struct x86_effect *out, enum x86_reference reference, uint64_t address)
{
    out->reference = (uint8_t)reference;
    out->address = address;
}

static void note_address(const struct x86_instruction *in, uint64_t end, struct x86_effect *out)
{
    uint64_t displacement = (uint64_t)in->displacement;
    if (!in->has_memory || in->prefixes & X86_FS_OR_GS)
        return;
    if (in->base == X86_RIP)
        refer(out, X86_POINTER, end + displacement);
    else if (displacement > UINT16_MAX && in->displacement > 0)
        refer(out, X86_TABLE, displacement);
}

static void note_flow(const struct x86_instruction *in, uint64_t end, struct x86_effect *out)
{
    unsigned opcode = (unsigned)in->map << 8 | in->opcode;
    unsigned member = in->reg & 7;
    bool marks_branch_target = opcode == 0x11e && member == 7;
    out->flow = (uint8_t)x86_flow_of(in);
    if (out->flow == X86_CALL)
        out->changed = X86_CALLER_SAVED;
    if (out->flow != X86_GO_ON && out->flow < X86_RETURN && opcode != 0xff)
        refer(out, X86_VALUE, end + (uint64_t)in->immediate);
    out->is_padding = opcode == 0x11f || opcode == 0xcc || (opcode == 0x90 && in->rm == X86_RAX);
    out->does_nothing = out->is_padding || marks_branch_target;
    if (out->does_nothing)
        out->changed = 0;
}

static void note_copy(struct x86_effect *out, enum x86_transfer transfer, struct x86_place to,
                      struct x86_place from)
{
    if (to.reg == X86_NO_REGISTER)
        return;
    out->to = to;
    out->from = from;
    if (from.reg != X86_NO_REGISTER)
        out->transfer = (uint8_t)transfer;
    else if (transfer == X86_COPY && out->reference == X86_POINTER)
        out->transfer = X86_SET;
}

static void note_constant(struct x86_effect *out, struct x86_place to, uint64_t value)
{
    refer(out, X86_VALUE, value);
    if (to.reg != X86_NO_REGISTER) {
        out->to = to;
        out->transfer = X86_SET;
    }
}

static void note_stack_step(struct x86_effect *out, int64_t step)
{
    if (step == (int32_t)step) {
        out->stack_step = (int32_t)step;
        out->changed &= (uint16_t)~BIT(X86_RSP);
    }
}

static void note_stack(const struct x86_instruction *in, struct x86_effect *out)
{
    const struct x86_place top = {0, X86_RSP, true};
    unsigned opcode = in->opcode;
    unsigned member = in->reg & 7;
    bool pushes_register = (opcode & ~7u) == 0x50;
    bool pops = (opcode & ~7u) == 0x58;
    bool pushes_constant = opcode == 0x68 || opcode == 0x6a;
    if (pushes_register || pushes_constant || pops || (opcode == 0xff && member == 6)) {
        if (in->prefixes & X86_OPERAND_SIZE || (pops && in->rm == X86_RSP)) {
            out->changed = ALL_REGISTERS;
            return;
        }
        note_stack_step(out, pops ? 8 : -8);
        out->stored_bytes = pops ? 0 : 8;
        if (pops)
            note_copy(out, X86_COPY, in_register(in->rm), top);
        else if (pushes_constant)
            note_constant(out, top, (uint64_t)in->immediate);
        else
            note_copy(out, X86_COPY, top, operand_of(in));
    } else if ((opcode == 0x81 || opcode == 0x83) && in->rm == X86_RSP && in->prefixes & X86_WIDE &&
               (member == 0 || member == 5)) {
        note_stack_step(out, member == 0 ? in->immediate : -in->immediate);
    }
}

/* In code that is not position-independent an address fits in 32 bits, so 32-bit moves between
 * registers count as transfers too. */
static void note_transfer(const struct x86_instruction *in, struct x86_effect *out)
{
    unsigned opcode = (unsigned)in->map << 8 | in->opcode;
    bool is_wide = in->prefixes & X86_WIDE;
    uint64_t mask = is_wide ? UINT64_MAX : UINT32_MAX;
    if (in->prefixes & X86_OPERAND_SIZE)
        return;
    if (opcode == 0x8d && out->reference == X86_POINTER)
        note_constant(out, in_register(in->reg), out->address & mask);
    if (!is_wide && in->has_memory)
        return;
    if (opcode == 0x89)
        note_copy(out, X86_COPY, operand_of(in), in_register(in->reg));
    else if (opcode == 0x8b)
        note_copy(out, X86_COPY, in_register(in->reg), operand_of(in));
    else if ((opcode & ~15u) == 0x140)
        note_copy(out, X86_COPY_IF, in_register(in->reg), operand_of(in));
    else if ((opcode & ~7u) == 0xb8 || (opcode == 0xc7 && (in->reg & 7) == 0))
        note_constant(out, operand_of(in), (uint64_t)in->immediate & mask);
}

struct x86_effect x86_effect_of(const struct x86_instruction *instruction, uint64_t address)
{
    struct x86_effect effect = {.to = in_register(X86_NO_REGISTER)};
    uint64_t end = address + instruction->bytes;
    note_writes(instruction, &effect);
    note_address(instruction, end, &effect);
    if (instruction->encoding != X86_LEGACY)
        return effect;
    note_flow(instruction, end, &effect);
    note_transfer(instruction, &effect);
    if (instruction->map == X86_MAP_PLAIN)
        note_stack(instruction, &effect);
    return effect;
}

/* A stub may start with endbr64, and some linkers' PLT slots put their number into r11 first. */
bool x86_is_stub(struct span text, uint64_t address, struct x86_effect *jump)
{
    enum { STUB_INSTRUCTIONS = 3 };
    struct x86_instruction instruction;
    for (int i = 0; i < STUB_INSTRUCTIONS && x86_decode(text, &instruction); i++) {
        *jump = x86_effect_of(&instruction, address);
        if (jump->flow == X86_JUMP)
            return jump->reference == X86_VALUE || jump->reference == X86_POINTER;
        if (!jump->does_nothing && !(jump->transfer == X86_SET && jump->to.reg == X86_R11))
            return false;
        text = span_from(text, instruction.bytes);
        address += instruction.bytes;
    }
    return false;
}

uint8_t x86_disarming_byte(const struct x86_instruction *instruction)
{
    enum { TEST_IMMEDIATE = 0xa9, TEST_MEMORY = 0x85, RETURN = 0xc3 };
    if (instruction->encoding != X86_LEGACY || instruction->map != X86_MAP_PLAIN ||
        instruction->prefixes & ~X86_ADDRESS_SIZE)
        return 0;
    bool is_indirect = instruction->opcode == 0xff && instruction->base == X86_RIP;
    if (instruction->opcode == 0xe8)
        return TEST_IMMEDIATE;
    if (is_indirect && instruction->reg == 2)
        return TEST_MEMORY;
    bool jumps = instruction->opcode == 0xe9 || instruction->opcode == 0xeb ||
                 (is_indirect && instruction->reg == 4);
    return jumps ? RETURN : 0;
}

uint16_t x86_skipping_jump(const struct x86_instruction *instruction, uint64_t address)
{
    enum { SHORT_JUMP = 0xeb, JUMP_BYTES = 2, WORD_BYTES = 8 };
    if ((address + instruction->opcode_at) % WORD_BYTES + JUMP_BYTES > WORD_BYTES)
        return 0;
    return (uint16_t)((instruction->bytes - instruction->opcode_at - JUMP_BYTES) << 8 | SHORT_JUMP);
}
