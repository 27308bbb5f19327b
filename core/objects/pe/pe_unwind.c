#include "core/objects/pe/pe_unwind.h"

#include "core/base/cursor.h"
#include "core/code/x86_instruction.h"

/* An entry whose `unwind` has this bit only points to another entry. */
enum { IS_INDIRECT = 1 };

static void note_saved(struct pe_frame_rule *rule, unsigned number, int64_t offset)
{
    rule->saved |= (uint16_t)(1u << number);
    rule->saved_at[number] = offset;
}

static void shift_saved(struct pe_frame_rule *rule, unsigned registers, int64_t bytes)
{
    for (unsigned i = 0; i < PE_REGISTERS; i++)
        rule->saved_at[i] += registers >> i & 1 ? bytes : 0;
}

static int64_t wide_operand(struct span more)
{
    return (int64_t)span_fixed(more, 0, more.bytes) * (more.bytes == 2 ? 8 : 1);
}

bool pe_take_unwind_code(struct cursor *codes, struct pe_unwind_code *code)
{
    static const uint8_t MORE_SLOTS[16] = {0, 1, 0, 0, 1, 2, 0, 2, 1, 2};
    if (!codes->left)
        return false;
    unsigned slot = (unsigned)cursor_fixed(codes, 2), operation = slot >> 8 & 15;
    size_t slots = MORE_SLOTS[operation] + (size_t)(operation == PE_ALLOCATE_LARGE && slot >> 12);
    *code = (struct pe_unwind_code){slot & UINT8_MAX, operation, slot >> 12,
                                    cursor_take(codes, 2 * slots)};
    return true;
}

/* The last step of the prologue comes first, and `return_at` climbs as the steps are undone. */
static void undo_prologue(struct span codes, unsigned frame, uint64_t done_bytes,
                          struct pe_frame_rule *rule)
{
    /* Registers that were moved into the frame count from the bottom of its fixed part. */
    int64_t bottom = rule->return_at;
    unsigned moved = 0;
    struct cursor list = cursor_over(codes);
    for (struct pe_unwind_code code; pe_take_unwind_code(&list, &code);) {
        unsigned operation = code.operation, operand = code.operand;
        struct span more = code.more;
        if (code.done_at > done_bytes)
            continue;
        if (operation == PE_PUSH_REGISTER) {
            note_saved(rule, operand, rule->return_at);
            moved &= ~(1u << operand);
            rule->return_at += 8;
        } else if (operation == PE_SAVE_REGISTER || operation == PE_SAVE_REGISTER_FAR) {
            note_saved(rule, operand, wide_operand(more));
            moved |= 1u << operand;
        } else if (operation == PE_ALLOCATE_SMALL || operation == PE_ALLOCATE_LARGE) {
            rule->return_at += more.bytes ? wide_operand(more) : 8 + 8 * operand;
        } else if (operation == PE_SET_FRAME) {
            bottom = -16 * (int64_t)(frame >> 4);
            shift_saved(rule, rule->saved & ~moved, bottom - rule->return_at);
            rule->base = frame & 15;
            rule->return_at = bottom;
        } else if (operation == PE_PUSH_TRAP_FRAME) {
            rule->is_trap = true;
            rule->return_at += 8 * operand;
        }
    }
    shift_saved(rule, moved, bottom);
}

/* Works out the rule inside an epilogue. Returns false unless all that is left to do is to pop
 * registers and to leave, since before that point an epilogue has not changed the frame. */
static bool undo_epilogue(struct span code, struct pe_frame_rule *rule)
{
    enum { POP = 0x58, THROUGH_OPERAND = 0xff };
    struct x86_instruction next;
    for (; x86_decode(code, &next); code = span_from(code, next.bytes), rule->return_at += 8) {
        if (next.map == X86_MAP_PLAIN && (next.opcode & ~7) == POP) {
            note_saved(rule, next.rm, rule->return_at);
            continue;
        }
        bool is_tail_call = rule->saved || (next.opcode == THROUGH_OPERAND &&
                                            (next.prefixes & X86_WIDE || next.base == X86_RIP));
        enum x86_flow flow = x86_flow_of(&next);
        return flow == X86_RETURN || (flow == X86_JUMP && is_tail_call);
    }
    return false;
}

bool pe_frame_rule(struct address_space space, uint64_t module, struct pe_function part,
                   uint64_t pc, struct pe_frame_rule *rule)
{
    *rule = (struct pe_frame_rule){.base = X86_RSP};
    if (undo_epilogue(address_space_at(space, pc), rule))
        return true;
    *rule = (struct pe_frame_rule){.base = X86_RSP};
    uint64_t done_bytes = pc - module - part.start;
    for (int i = 0; i < PE_LONGEST_CHAIN; i++, done_bytes = UINT8_MAX) {
        struct cursor info =
            cursor_over(address_space_at(space, module + (part.unwind & ~(uint32_t)IS_INDIRECT)));
        if (!(part.unwind & IS_INDIRECT)) {
            uint64_t version_and_flags = cursor_fixed(&info, 2) & UINT8_MAX;
            uint64_t count = cursor_fixed(&info, 1);
            unsigned frame = (unsigned)cursor_fixed(&info, 1);
            undo_prologue(cursor_take(&info, 2 * count), frame, done_bytes, rule);
            if (info.failed || (version_and_flags & PE_VERSION_MASK) > PE_LATEST_VERSION)
                return false;
            if (!(version_and_flags & PE_IS_CHAINED))
                return true;
            cursor_take(&info, count % 2 * 2);
        }
        if (!span_copy_out(&part, cursor_take(&info, sizeof part), 0, sizeof part))
            return false;
    }
    return false;
}

bool pe_find_function(const struct pe *pe, uint64_t offset, struct pe_function *entry)
{
    struct span entries = pe_directory(pe, PE_FUNCTIONS);
    for (size_t low = 0, high = entries.bytes / sizeof *entry; low < high;) {
        size_t middle = low + (high - low) / 2;
        span_copy_out(entry, entries, middle * sizeof *entry, sizeof *entry);
        if (offset >= entry->start && offset < entry->end)
            return true;
        if (offset < entry->start)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}
