#include "core/code/x86_instruction.h"

#include "core/base/cursor.h"

/* What follows each opcode:
 *   .  nothing        b  a byte       z  2 or 4 bytes     v  2, 4 or 8 bytes   w  2 bytes
 *   m  ModRM          B  ModRM and b  Z  ModRM and z      e  3 bytes           d  4 bytes
 *   a  an address     t  ModRM, and b for a test          T  ModRM, and z for a test
 *   r  a ModRM that names registers whatever its mode     D  ModRM and d       W  ModRM and w
 *   -  no instruction */
static const char plain_forms[] = "mmmmbz--mmmmbz--"
                                  "mmmmbz--mmmmbz--"
                                  "mmmmbz--mmmmbz--"
                                  "mmmmbz--mmmmbz--"
                                  "----------------"
                                  "................"
                                  "---m----zZbB...."
                                  "bbbbbbbbbbbbbbbb"
                                  "BZ-Bmmmmmmmmmmmm"
                                  "..........-....."
                                  "aaaa....bz......"
                                  "bbbbbbbbvvvvvvvv"
                                  "BBw.--BZe.w..b-."
                                  "mmmm---.mmmmmmmm"
                                  "bbbbbbbbdd-b...."
                                  "-.--..tT......mm";

static const char escaped_forms[] = "mmmm-.....-.-m.B"
                                    "mmmmmmmmmmmmmmmm"
                                    "rrrr----mmmmmmmm"
                                    "......-.--------"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "BBBBmmm.mm--mmmm"
                                    "dddddddddddddddd"
                                    "mmmmmmmmmmmmmmmm"
                                    "...mBmmm...mBmmm"
                                    "mmmmmmmmmmBmmmmm"
                                    "mmBmBBBm........"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm";

/* The opcodes that have another form in 32-bit code. A space stands for the same form. */
static const char forms_of_32[] = "      ..      . "
                                  "      ..      .."
                                  "       .       ."
                                  "       .       ."
                                  "................"
                                  "                "
                                  "..m             "
                                  "                "
                                  "  B             "
                                  "                "
                                  "                "
                                  "                "
                                  "    mm        . "
                                  "    bb          "
                                  "                "
                                  "                ";

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { MAP_HALF_FLOAT = 5, MAP_HALF_FLOAT_38 = 6, MAP_XOP_8 = 8, MAP_XOP_9, MAP_XOP_A };

static uint8_t next_byte(struct cursor *in)
{
    return (uint8_t)cursor_fixed(in, 1);
}

/* Whole programs are decoded as they start, so this takes no branch on the length if it can. */
static int64_t next_signed(struct cursor *in, size_t bytes)
{
    uint64_t word;
    if (in->left >= sizeof word) {
        __builtin_memcpy(&word, in->at, sizeof word);
        cursor_take(in, bytes);
    } else {
        word = cursor_fixed(in, bytes);
    }
    size_t spare_bits = (64 - 8 * bytes) % 64;
    return (int64_t)(word << spare_bits) >> spare_bits & -(int64_t)(bytes != 0);
}

/* Reads the prefixes and returns the byte after them. The processor ignores a REX prefix unless it
 * is the last one. */
static uint8_t read_prefixes(struct cursor *in, bool is_32, struct x86_instruction *out,
                             unsigned *rex)
{
    for (;; *rex = 0) {
        uint8_t byte = next_byte(in);
        for (; !is_32 && (byte & 0xf0) == 0x40; byte = next_byte(in))
            *rex = byte;
        if (byte == 0x66)
            out->prefixes |= X86_OPERAND_SIZE;
        else if (byte == 0x67)
            out->prefixes |= X86_ADDRESS_SIZE;
        else if (byte == 0xf3)
            out->prefixes |= X86_REPEAT;
        else if (byte == 0xf2)
            out->prefixes |= X86_REPEAT_UNEQUAL;
        else if (byte == 0x64 || byte == 0x65)
            out->prefixes |= X86_FS_OR_GS;
        else if (byte != 0xf0 && (byte & 0xe7) != 0x26)
            return byte;
    }
}

/* Reads a VEX, XOP or EVEX prefix, and returns the REX bits that it holds. */
static unsigned read_vector_prefix(struct cursor *in, uint8_t lead, struct x86_instruction *out)
{
    static const uint8_t implied[] = {0, X86_OPERAND_SIZE, X86_REPEAT, X86_REPEAT_UNEQUAL};
    unsigned first = next_byte(in);
    unsigned second = lead == 0xc5 ? first & 0x7f : next_byte(in);
    if (lead == 0xc5)
        first = (first & 0x80) | 0x60 | X86_MAP_0F;
    out->encoding = lead == 0x62 ? X86_EVEX : lead == 0x8f ? X86_XOP : X86_VEX;
    out->map = (uint8_t)(first & (lead == 0x62 ? 0x0f : 0x1f));
    out->prefixes |= implied[second & 3];
    out->vector_bytes = lead == 0x62 ? 64 : second & 4 ? 32 : 16;
    if (lead == 0x62)
        next_byte(in);
    return (~first >> 5 & 7) | (second & 0x80 ? REX_W : 0);
}

static int form_of(const struct x86_instruction *in)
{
    bool is_legacy = in->encoding == X86_LEGACY;
    if (in->encoding == X86_XOP)
        return in->map == MAP_XOP_8   ? 'B'
               : in->map == MAP_XOP_9 ? 'm'
               : in->map == MAP_XOP_A ? 'D'
                                      : '-';
    switch (in->map) {
    case X86_MAP_PLAIN:
        return is_legacy ? plain_forms[in->opcode] : '-';
    case X86_MAP_0F:
        if (is_legacy && in->opcode == 0x78 &&
            in->prefixes & (X86_OPERAND_SIZE | X86_REPEAT_UNEQUAL))
            return 'W';
        if (is_legacy || in->opcode == 0x77 || escaped_forms[in->opcode] == 'B')
            return escaped_forms[in->opcode];
        return 'm';
    case X86_MAP_0F38:
        return 'm';
    case X86_MAP_0F3A:
        return 'B';
    case MAP_HALF_FLOAT:
    case MAP_HALF_FLOAT_38:
        return in->encoding == X86_EVEX ? 'm' : '-';
    default:
        return '-';
    }
}

static uint8_t extend(unsigned field, unsigned rex_bit)
{
    return (uint8_t)((field & 7) | (rex_bit ? 8 : 0));
}

static void read_modrm(struct cursor *in, unsigned rex, bool is_register,
                       struct x86_instruction *out)
{
    unsigned modrm = next_byte(in);
    unsigned mode = modrm >> 6;
    out->reg = extend(modrm >> 3, rex & REX_R);
    out->rm = extend(modrm, rex & REX_B);
    if (mode == 3 || is_register)
        return;
    out->has_memory = true;
    out->base = out->rm;
    out->rm = X86_NO_REGISTER;
    bool has_sib = (modrm & 7) == X86_RSP;
    if (has_sib) {
        unsigned sib = next_byte(in);
        uint8_t index = extend(sib >> 3, rex & REX_X);
        out->index = index == X86_RSP ? X86_NO_REGISTER : index;
        out->base = extend(sib, rex & REX_B);
    }
    bool has_no_base = mode == 0 && (out->base & 7) == X86_RBP;
    if (has_no_base)
        out->base = has_sib ? X86_NO_REGISTER : X86_RIP;
    out->displacement_at = (uint8_t)(out->opcode_at + 2 + has_sib);
    out->displacement = (int32_t)next_signed(in, mode == 2 || has_no_base ? 4 : mode);
}

/* In 32-bit code the address-size prefix selects 16-bit addressing, of which only the length is
 * kept. */
static void read_modrm_of_16(struct cursor *in, struct x86_instruction *out)
{
    unsigned modrm = next_byte(in);
    unsigned mode = modrm >> 6;
    out->reg = modrm >> 3 & 7;
    out->has_memory = mode != 3;
    out->rm = out->has_memory ? X86_NO_REGISTER : modrm & 7;
    out->displacement = (int32_t)next_signed(in, mode == 0 && (modrm & 7) == 6 ? 2 : mode % 3);
}

static size_t immediate_bytes(int form, bool is_32, const struct x86_instruction *in)
{
    size_t word_bytes = (in->prefixes & (X86_OPERAND_SIZE | X86_WIDE)) == X86_OPERAND_SIZE ? 2 : 4;
    bool is_test = (in->reg & 7) < 2;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
    case 'W':
        return 2;
    case 'e':
        return 3;
    case 'd':
    case 'D':
        return 4;
    case 'z':
    case 'Z':
        return word_bytes;
    case 'v':
        return in->prefixes & X86_WIDE ? 8 : word_bytes;
    case 'a':
        return (in->prefixes & X86_ADDRESS_SIZE ? 4u : 8u) >> is_32;
    case 't':
        return is_test;
    case 'T':
        return is_test ? word_bytes : 0;
    default:
        return 0;
    }
}

__attribute__((flatten)) bool x86_decode_as(struct span code, bool is_32,
                                            struct x86_instruction *out)
{
    code.bytes = code.bytes < 2 * X86_LONGEST_BYTES ? code.bytes : 2 * X86_LONGEST_BYTES;
    struct cursor in = cursor_over(code);
    *out = (struct x86_instruction){
        .vector_bytes = 16, .base = X86_NO_REGISTER, .index = X86_NO_REGISTER};
    unsigned rex = 0;
    uint8_t byte = read_prefixes(&in, is_32, out, &rex);
    out->prefixes |= rex ? X86_REX : 0;
    bool is_xop = byte == 0x8f && in.left && (*in.at & 0x1f) >= MAP_XOP_8;
    bool may_be_vector = !is_32 || (in.left && *in.at >= 0xc0);
    if ((may_be_vector && (byte == 0xc4 || byte == 0xc5 || byte == 0x62)) || is_xop) {
        rex = read_vector_prefix(&in, byte, out);
        byte = next_byte(&in);
    } else if (byte == 0x0f) {
        out->map = X86_MAP_0F;
        byte = next_byte(&in);
        if (byte == 0x38 || byte == 0x3a) {
            out->map = byte == 0x38 ? X86_MAP_0F38 : X86_MAP_0F3A;
            byte = next_byte(&in);
        }
    }
    out->opcode = byte;
    out->opcode_at = (uint8_t)(code.bytes - in.left - 1);
    out->prefixes |= rex & REX_W ? X86_WIDE : 0;
    out->rm = extend(byte, rex & REX_B);

    int form = form_of(out);
    if (is_32 && out->encoding == X86_LEGACY && out->map == X86_MAP_PLAIN &&
        forms_of_32[byte] != ' ')
        form = (uint8_t)forms_of_32[byte];
    bool has_modrm = form == 'm' || form == 'r' || form == 't' || (form >= 'A' && form <= 'Z');
    if (has_modrm && is_32 && out->prefixes & X86_ADDRESS_SIZE)
        read_modrm_of_16(&in, out);
    else if (has_modrm)
        read_modrm(&in, rex, form == 'r', out);
    if (is_32 && out->base == X86_RIP)
        out->base = X86_NO_REGISTER;
    out->immediate = next_signed(&in, immediate_bytes(form, is_32, out));
    out->bytes = (uint8_t)(code.bytes - in.left);
    return form != '-' && !in.failed && out->bytes <= X86_LONGEST_BYTES;
}

__attribute__((flatten)) bool x86_decode(struct span code, struct x86_instruction *instruction)
{
    return x86_decode_as(code, false, instruction);
}

enum x86_flow x86_flow_of(const struct x86_instruction *instruction)
{
    unsigned opcode = (unsigned)instruction->map << 8 | instruction->opcode;
    unsigned member = instruction->reg & 7;
    bool begins_transaction = opcode == 0xc7 && member == 7;
    if ((opcode & ~15u) == 0x70 || (opcode & ~15u) == 0x180 || (opcode & ~3u) == 0xe0 ||
        begins_transaction)
        return X86_BRANCH;
    if (opcode == 0xe8 || (opcode == 0xff && (member == 2 || member == 3)))
        return X86_CALL;
    if (opcode == 0xe9 || opcode == 0xeb || (opcode == 0xff && (member == 4 || member == 5)))
        return X86_JUMP;
    if (opcode == 0xc2 || opcode == 0xc3 || opcode == 0xca || opcode == 0xcb || opcode == 0xcf)
        return X86_RETURN;
    if (opcode == 0x10b)
        return X86_TRAP;
    return X86_GO_ON;
}
