#include "core/code/x86_fault.h"

/* An `s` marks an opcode that can fault only by its memory operand. `r` is one that is known only
 * to read that operand, and `l` does not even that. `d` is the group that has the divisions, and of
 * a group `g` only the first two are safe.
 */
static const char plain_opcodes[] = "ssrrss..ssrrss.."
                                    "ssrrss..ssrrss.."
                                    "ssrrss..ssrrss.."
                                    "ssrrss..rrrrss.."
                                    "................"
                                    "................"
                                    "...r.....r.r...."
                                    "................"
                                    "ss.srrssssrr.l.."
                                    "ssssssssss......"
                                    "........ss......"
                                    "ssssssssssssssss"
                                    "ss....gg........"
                                    "ssss............"
                                    "................"
                                    "......dd......gg";

static const char escaped_opcodes[] = "................"
                                      "rsssssssl.....ll"
                                      "........rs......"
                                      "................"
                                      "rrrrrrrrrrrrrrrr"
                                      "s...rrrr........"
                                      "rrrrrrrrrrrrrrrr"
                                      "sssssss.......ss"
                                      "................"
                                      "ssssssssssssssss"
                                      "....ss......ss.r"
                                      "......rrr...rrrr"
                                      "....sss.ssssssss"
                                      ".sssssssssssssss"
                                      "ssssss..ssssssss"
                                      ".ssssss.sssssss.";

bool x86_may_fault(const struct x86_instruction *instruction, bool rbp_is_frame)
{
    if (instruction->map > X86_MAP_0F || instruction->encoding > X86_VEX)
        return true;
    bool is_plain = instruction->map == X86_MAP_PLAIN;
    char kind = (is_plain ? plain_opcodes : escaped_opcodes)[instruction->opcode];
    unsigned member = instruction->reg & 7;
    if (kind == '.' || (kind == 'd' && member >= 6) || (kind == 'g' && member >= 2))
        return true;
    if (kind == 'l' || !instruction->has_memory)
        return false;
    uint8_t base = instruction->base;
    return instruction->index != X86_NO_REGISTER ||
           instruction->prefixes & (X86_FS_OR_GS | X86_ADDRESS_SIZE) ||
           !(base == X86_RSP || (base == X86_RIP && kind == 'r') ||
             (base == X86_RBP && rbp_is_frame));
}
