#include "core/hooking/survey.h"

#include "core/base/cursor.h"
#include "core/code/x86_effect.h"

enum { FUNCTION_ALIGNMENT = 16, LABELS_OF_PART = 64 };
enum { SET_R11 = 0xbb41 }; /* the two bytes with which mold begins a slot of the PLT */

struct reference {
    uint32_t part;
    int32_t offset;
};

#define EACH_REFERENCE(item, buffer)                                                               \
    for (const struct reference *(item) = (const void *)(buffer).data;                             \
         (const uint8_t *)(item) != (buffer).data + (buffer).bytes; (item)++)

uint32_t survey_part_at(const struct survey *survey, int64_t offset)
{
    const struct plan_part *part = plan_part_at(&survey->input->parts, offset);
    return part ? (uint32_t)(part - survey->parts) : NO_PART;
}

static enum import_kind import_at(const struct survey *survey, int64_t offset)
{
    const struct plan_input *input = survey->input;
    uint64_t distance = input->address + (uint64_t)offset - input->imports_address;
    return distance % 8 == 0 && distance / 8 < input->imports.bytes
               ? (enum import_kind)input->imports.data[distance / 8]
               : NO_IMPORT;
}

/* After an incremental link, each call leads to a jump that belongs to no function. */
static int64_t past_thunk(const struct survey *survey, int64_t offset)
{
    struct span code = survey->input->code;
    if (span_fixed(code, (uint64_t)offset, 1) != 0xe9 || survey_part_at(survey, offset) != NO_PART)
        return offset;
    int64_t target = offset + 5 + (int32_t)span_fixed(code, (uint64_t)offset + 1, 4);
    return survey_holds(survey, target) ? target : offset;
}

struct destination survey_destination(const struct survey *survey, uint32_t at,
                                      const struct x86_instruction *instruction)
{
    int64_t end = at + instruction->bytes;
    if (instruction->base == X86_RIP) {
        enum import_kind import = import_at(survey, end + instruction->displacement);
        return (struct destination){end + instruction->displacement, import, import != NO_IMPORT};
    }
    if (instruction->opcode == 0xff)
        return (struct destination){0};
    struct destination direct = {end + instruction->immediate, NO_IMPORT, true};
    if (!survey_holds(survey, direct.offset))
        return direct;
    direct.offset = past_thunk(survey, direct.offset);
    struct span text = span_from(survey->input->code, (uint64_t)direct.offset);
    struct x86_effect jump;
    bool may_be_stub = *(const uint8_t *)text.data >= 0xf2 || span_fixed(text, 0, 2) == SET_R11;
    if (!may_be_stub || !x86_is_stub(text, (uint64_t)direct.offset, &jump) ||
        jump.reference != X86_POINTER)
        return direct;
    /* A function may consist of one jump to an import, and is then no stub. */
    enum import_kind import = import_at(survey, (int64_t)jump.address);
    bool is_stub =
        import == IMPORT_OF_HOOK || (import && survey_part_at(survey, direct.offset) == NO_PART);
    return is_stub ? (struct destination){(int64_t)jump.address, import, true} : direct;
}

static enum instruction_kind kind_of(const struct x86_instruction *instruction)
{
    if (instruction->encoding != X86_LEGACY)
        return KIND_PLAIN;
    unsigned opcode = (unsigned)instruction->map << 8 | instruction->opcode;
    unsigned member = instruction->reg & 7;
    /* A branch's length has to tell how long its distance is. */
    if ((opcode == 0xeb || (opcode & ~15u) == 0x70) && instruction->bytes > 4)
        return NO_INSTRUCTION;
    switch (x86_flow_of(instruction)) {
    case X86_CALL:
        return member == 3 ? NO_INSTRUCTION : KIND_CALL;
    case X86_JUMP:
        return opcode != 0xff ? KIND_JUMP : member == 4 ? KIND_INDIRECT_JUMP : NO_INSTRUCTION;
    case X86_BRANCH:
        return opcode < 0x80 || opcode > 0xff ? KIND_BRANCH : KIND_FIXED;
    case X86_RETURN:
        return opcode <= 0xc3 ? KIND_RETURN : NO_INSTRUCTION;
    default:
        break;
    }
    switch (opcode) {
    case 0x90:
        return instruction->rm || instruction->prefixes & X86_REPEAT ? KIND_PLAIN : KIND_PADDING;
    case 0x11f:
        return KIND_PADDING;
    case 0x11e:
        return member == 7 ? KIND_BRANCH_TARGET : KIND_PLAIN;
    case 0xcc:
        return KIND_BREAKPOINT;
    case 0xf4:  /* hlt */
    case 0x10b: /* ud2 */
    case 0x1b9: /* ud1 */
    case 0x1ff: /* ud0 */
        return KIND_TRAP;
    case 0xcd:  /* int */
    case 0x105: /* syscall */
        return KIND_FIXED;
    default:
        return instruction->base == X86_RIP && instruction->prefixes & X86_ADDRESS_SIZE
                   ? KIND_FIXED
                   : KIND_PLAIN;
    }
}

static void refuse(struct survey *survey, uint32_t part, enum refusal refusal)
{
    if (part != NO_PART && !survey->parts[part].refusal)
        survey->parts[part].refusal = (uint8_t)refusal;
}

static void mark(struct survey *survey, int64_t offset, uint8_t bits)
{
    if (survey_holds(survey, offset))
        survey->marks[offset] |= bits;
}

static void refer(struct buffer *references, uint32_t part, int64_t offset)
{
    if (offset == (int32_t)offset)
        buffer_put(references, &(struct reference){part, (int32_t)offset},
                   sizeof(struct reference));
}

/* The state of the pass through one part. */
struct pass {
    uint32_t index, start, end;
    struct part_facts *facts;
    uint32_t sums; /* a bit for each register that holds the result of an addition */
};

static void note_transfer(struct survey *survey, struct pass *pass, uint32_t at,
                          const struct x86_instruction *instruction, enum instruction_kind kind)
{
    int64_t target = at + instruction->bytes + instruction->immediate;
    bool is_inside = target >= pass->start && target < pass->end;
    if (is_inside && (kind == KIND_JUMP || kind == KIND_BRANCH))
        return;
    struct destination to = survey_destination(survey, at, instruction);
    pass->facts->is_instrumented |= to.import == IMPORT_OF_HOOK;
    if (kind != KIND_CALL && (to.import || !to.is_known))
        mark(survey, pass->start, MARK_LEAKS);
    if (to.import || !to.is_known)
        return;
    target = to.offset;
    mark(survey, target, MARK_PINNED | (kind == KIND_CALL ? MARK_CALLED : 0));
    if (kind == KIND_CALL && is_inside && target != pass->start)
        refuse(survey, pass->index, REFUSED_DATA);
    if (kind == KIND_CALL || is_inside)
        return;
    refer(&survey->jumps, pass->index, target);
    uint32_t other = survey_part_at(survey, target);
    if (other != NO_PART && survey->parts[other].start == target)
        survey->facts[other].is_branched_to |= kind != KIND_JUMP;
    else if (other != NO_PART && !(survey->parts[other].flags & PART_IS_FRAGMENT))
        pass->facts->jumps_into_other = true;
}

/* Position-independent code adds a table's entry to an address. Other code jumps through it. */
static bool is_table_jump(const struct survey *survey, struct pass *pass,
                          const struct x86_instruction *jump)
{
    const struct plan_input *input = survey->input;
    if (!jump->has_memory) {
        pass->facts->has_computed_jump |= pass->sums >> jump->rm & 1;
        return pass->sums >> jump->rm & 1;
    }
    if (jump->base != X86_NO_REGISTER || jump->index == X86_NO_REGISTER)
        return false;
    struct span table = input->constants_at(input->context, (uint64_t)jump->displacement);
    uint64_t first = span_fixed(table, 0, 8) - input->address;
    return first > pass->start && first < pass->end;
}

/* In a program with a fixed address, a label can be added as a constant. */
static void follow_added_label(struct pass *pass, const struct x86_instruction *instruction,
                               uint64_t address)
{
    uint8_t opcode = instruction->opcode;
    bool is_lea = opcode == 0x8d && instruction->base != X86_RIP;
    uint64_t offset =
        (uint64_t)(is_lea ? instruction->displacement : instruction->immediate) - address;
    if (instruction->map != X86_MAP_PLAIN || offset < pass->start || offset >= pass->end)
        return;
    if (opcode == 0x05)
        pass->sums |= 1;
    else if (is_lea || (opcode == 0x81 && !instruction->has_memory))
        pass->sums |= 1u << (is_lea ? instruction->reg : instruction->rm);
}

static void follow_sums(struct pass *pass, const struct x86_instruction *instruction)
{
    uint8_t opcode = instruction->opcode;
    bool is_to_reg = opcode == 0x03 || opcode == 0x8b || opcode == 0x8d;
    bool is_to_rm = opcode == 0x01 || opcode == 0x89 || (opcode & ~7) == 0x58;
    if (instruction->map != X86_MAP_PLAIN || (!is_to_reg && !is_to_rm))
        return;
    uint32_t bit = 1u << (is_to_reg ? instruction->reg : instruction->rm);
    bool adds = opcode <= 0x03 || (opcode == 0x8d && instruction->index != X86_NO_REGISTER);
    pass->sums = adds ? pass->sums | bit : pass->sums & ~bit;
}

/* Returns whether the instruction loads an import. */
static bool note_operand(struct survey *survey, struct pass *pass, uint32_t at,
                         const struct x86_instruction *instruction)
{
    int64_t target = at + instruction->bytes + (int64_t)instruction->displacement;
    bool is_plain = instruction->map == X86_MAP_PLAIN;
    bool takes_address = is_plain && instruction->opcode == 0x8d;
    if (!survey_holds(survey, target)) {
        enum import_kind import = import_at(survey, target);
        pass->facts->is_instrumented |= import == IMPORT_OF_HOOK;
        if (takes_address && target % 4 == 0)
            refer(&survey->tables, pass->index, target);
        return import && is_plain && instruction->opcode == 0x8b;
    }
    mark(survey, target, MARK_PINNED | MARK_TAKEN);
    uint32_t part = survey_part_at(survey, target);
    if (!takes_address) {
        refuse(survey, part, REFUSED_DATA);
    } else if (part != NO_PART && survey->parts[part].start != target) {
        survey->facts[part].has_own_address = true;
        refer(&survey->labels, pass->index, target);
    }
    return false;
}

/* Code that was built with -fsplit-stack compares the stack pointer with %fs:0x70. */
static bool checks_stack_limit(struct span text, const struct x86_instruction *instruction)
{
    return instruction->displacement == 0x70 && instruction->base == X86_NO_REGISTER &&
           instruction->opcode == 0x3b && *(const uint8_t *)text.data == 0x64;
}

static void survey_part(struct survey *survey, uint32_t index)
{
    const struct plan_input *input = survey->input;
    const struct plan_part *part = &survey->parts[index];
    struct pass pass = {index, part->start, part->start + part->bytes, &survey->facts[index], 0};
    struct x86_instruction instruction;
    for (uint32_t at = pass.start; at < pass.end; at += instruction.bytes) {
        struct span text = {(const uint8_t *)input->code.data + at, pass.end - at};
        enum instruction_kind kind =
            x86_decode(text, &instruction) ? kind_of(&instruction) : NO_INSTRUCTION;
        if (kind == NO_INSTRUCTION) {
            refuse(survey, index, REFUSED_UNDECODABLE);
            instruction.bytes = 1;
            continue;
        }
        if (kind == KIND_INDIRECT_JUMP && instruction.base != X86_RIP) {
            pass.facts->has_indirect_jump = true;
            kind = is_table_jump(survey, &pass, &instruction) ? KIND_TABLE_JUMP : kind;
        }
        if (kind == KIND_PLAIN) {
            follow_sums(&pass, &instruction);
            if (input->has_fixed_address)
                follow_added_label(&pass, &instruction, input->address);
            if (checks_stack_limit(text, &instruction))
                survey->input->has_split_stack = true;
            if (instruction.base == X86_RIP && note_operand(survey, &pass, at, &instruction))
                kind = KIND_IMPORT_LOAD;
            uint64_t constant = (uint64_t)instruction.immediate - input->address;
            if (input->has_fixed_address && constant < input->code.bytes)
                buffer_put(&survey->input->pointers, &(uint32_t){(uint32_t)constant}, 4);
        } else if (kind != KIND_TABLE_JUMP && kind != KIND_RETURN && kind != KIND_TRAP &&
                   x86_flow_of(&instruction) != X86_GO_ON) {
            note_transfer(survey, &pass, at, &instruction, kind);
        }
        if (kind >= KIND_JUMP && kind <= KIND_CALL)
            pass.sums = 0;
        survey->marks[at] |= (uint8_t)kind;
    }
    survey->marks[pass.start] |= MARK_PINNED;
}

/* What lies between parts may be code that jumps into one, or data. Only padding that follows a
 * part at once is marked as instructions, so nothing else is ever changed. */
static void survey_gap(struct survey *survey, uint32_t start, uint32_t end)
{
    bool is_padding = true;
    struct x86_instruction instruction;
    for (uint32_t at = start; at < end; at += instruction.bytes) {
        struct span text = {(const uint8_t *)survey->input->code.data + at, end - at};
        if (!x86_decode(text, &instruction))
            instruction = (struct x86_instruction){.bytes = 1};
        enum instruction_kind kind = kind_of(&instruction);
        is_padding = is_padding && (kind == KIND_PADDING || kind == KIND_BREAKPOINT);
        if (is_padding)
            survey->marks[at] |= (uint8_t)kind;
        if (kind == KIND_JUMP || kind == KIND_BRANCH || instruction.opcode == 0xe8)
            mark(survey, at + instruction.bytes + instruction.immediate,
                 MARK_PINNED | (kind == KIND_CALL ? MARK_TAKEN : 0));
    }
}

/* Nothing says how long a table is, so it ends with the first entry that leads into the middle of
 * an instruction. A case that cannot happen has no code, and may stand just past a part. */
static void read_table(struct survey *survey, const struct reference *table, int64_t base)
{
    const struct plan_input *input = survey->input;
    struct cursor entries = cursor_over(
        input->constants_at(input->context, input->address + (uint64_t)(int64_t)table->offset));
    const struct plan_part *own = &survey->parts[table->part];
    while (entries.left >= 4) {
        int64_t target = base + (int32_t)cursor_fixed(&entries, 4);
        if (!survey_holds(survey, target - 1) && !survey_holds(survey, target))
            return;
        bool is_own = (uint64_t)(target - own->start) < own->bytes;
        uint32_t part = is_own ? table->part : survey_part_at(survey, target);
        if (part == NO_PART)
            continue;
        if (!(survey->marks[target] & MARK_KIND))
            return;
        survey->marks[target] |= MARK_PINNED;
        survey->facts[table->part].has_table = survey->facts[part].has_table = true;
        if (!is_own && survey->facts[table->part].has_indirect_jump)
            refer(&survey->jumps, table->part, target);
    }
}

/* A table's entries count from the table, or from a label whose address the part takes. */
static void read_tables(struct survey *survey)
{
    const struct reference *label = (const void *)survey->labels.data;
    const struct reference *end = label + survey->labels.bytes / sizeof *label;
    EACH_REFERENCE(table, survey->tables)
    {
        read_table(survey, table, table->offset);
        while (label < end && label->part < table->part)
            label++;
        for (const struct reference *base = label; survey->facts[table->part].has_computed_jump &&
                                                   base < end && base->part == table->part;
             base++) {
            if (base - label == LABELS_OF_PART) {
                refuse(survey, table->part, REFUSED_JUMPS);
                break;
            }
            read_table(survey, table, base->offset);
        }
    }
}

static void pin_all(struct survey *survey, const struct buffer *offsets, uint8_t bits)
{
    for (size_t i = 0; i < offsets->bytes / sizeof(uint32_t); i++) {
        uint32_t offset = ((const uint32_t *)offsets->data)[i];
        /* A number that merely looks like an address seldom meets the start of an instruction. */
        if (survey_holds(survey, offset) && (!bits || survey->marks[offset] & MARK_KIND))
            survey->marks[offset] |= MARK_PINNED | bits;
    }
}

/* Without symbols, the cold part of a function that has no frame looks much like a function. A
 * mistake here changes a count and never the program, since hooks may be called anywhere. */
static bool is_function(const struct survey *survey, uint32_t index)
{
    const struct plan_part *part = &survey->parts[index];
    const struct part_facts *facts = &survey->facts[index];
    if (part->flags & (PART_IS_FRAGMENT | PART_IS_FOREIGN))
        return false;
    if (part->flags & PART_IS_NAMED || survey->marks[part->start] & (MARK_CALLED | MARK_TAKEN))
        return true;
    bool is_aligned = (survey->input->address + part->start) % FUNCTION_ALIGNMENT == 0;
    return !facts->jumps_into_other && (is_aligned || !facts->is_branched_to);
}

static void judge_part(struct survey *survey, uint32_t index)
{
    const struct plan_input *input = survey->input;
    struct part_facts *facts = &survey->facts[index];
    uint32_t start = survey->parts[index].start, flags = survey->parts[index].flags;
    if (facts->has_computed_jump && !facts->has_table && !(flags & PART_HAS_TABLE))
        refuse(survey, index, REFUSED_JUMPS);
    if (facts->has_own_address && !facts->has_indirect_jump && !(flags & PART_HAS_HANDLER))
        refuse(survey, index, REFUSED_DATA);
    facts->is_function = is_function(survey, index);
    facts->owner = facts->is_function ? index : NO_PART;
    if (facts->is_function)
        facts->wants = (uint8_t)input->wants(input->context, input->address + start);
    if (facts->is_instrumented)
        facts->wants &= (uint8_t)~WANTS_CALLS;
    uint8_t *marks = &survey->marks[start], next_kind = marks[1] & MARK_KIND;
    if (facts->wants & WANTS_CALLS && survey->parts[index].bytes == 1 &&
        (*marks & (MARK_KIND | MARK_TAKEN)) == KIND_RETURN && !survey->parts[index].refusal &&
        next_kind != KIND_PADDING && next_kind != KIND_BREAKPOINT) {
        *marks = (uint8_t)((*marks & ~MARK_KIND) | KIND_LONE_RETURN);
        survey->has_lone_return = true;
    }
}

static void find_owners(struct survey *survey)
{
    EACH_REFERENCE(jump, survey->jumps)
    {
        uint32_t to = survey_part_at(survey, jump->offset);
        if (to == NO_PART)
            continue;
        struct part_facts *source = &survey->facts[jump->part], *target = &survey->facts[to];
        if (source->is_function && !target->is_function && target->owner == NO_PART)
            target->owner = jump->part;
        if (!source->is_function && target->is_function &&
            (int32_t)survey->parts[to].start != jump->offset)
            source->owner = to;
    }
}

static bool is_to_be_hooked(const struct survey *survey, uint32_t index)
{
    const struct part_facts *facts = &survey->facts[index];
    return !survey->parts[index].refusal && (!facts->is_function || facts->wants & WANTS_CALLS);
}

static void spread_leaks(struct survey *survey)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        EACH_REFERENCE(jump, survey->jumps)
        {
            uint8_t *source = &survey->marks[survey->parts[jump->part].start];
            uint32_t to = *source & MARK_LEAKS ? jump->part : survey_part_at(survey, jump->offset);
            if (to == jump->part || (to != NO_PART && is_to_be_hooked(survey, to) &&
                                     !(survey->marks[survey->parts[to].start] & MARK_LEAKS)))
                continue;
            *source |= MARK_LEAKS;
            has_spread = true;
        }
    }
    for (uint32_t i = 0; i < survey->part_count; i++)
        if (!(survey->facts[i].wants & WANTS_CALLS))
            survey->marks[survey->parts[i].start] &= (uint8_t)~MARK_LEAKS;
}

bool survey_init(struct survey *survey, struct plan_input *input)
{
    *survey = (struct survey){.input = input,
                              .parts = (struct plan_part *)input->parts.data,
                              .part_count = (uint32_t)(input->parts.bytes / sizeof *survey->parts)};
    if (!buffer_item(&survey->marks_memory, input->code.bytes + sizeof(uint64_t), 1) ||
        !buffer_item(&survey->facts_memory, survey->part_count, sizeof *survey->facts))
        return false;
    survey->marks = survey->marks_memory.data;
    survey->facts = (struct part_facts *)survey->facts_memory.data;

    uint32_t end = 0;
    for (uint32_t i = 0; i < survey->part_count; i++) {
        survey_gap(survey, end, survey->parts[i].start);
        survey_part(survey, i);
        end = survey->parts[i].start + survey->parts[i].bytes;
    }
    survey_gap(survey, end, (uint32_t)input->code.bytes);
    read_tables(survey);
    pin_all(survey, &input->landings, 0);
    pin_all(survey, &input->pointers, MARK_TAKEN);
    for (uint32_t i = 0; i < survey->part_count; i++)
        judge_part(survey, i);
    find_owners(survey);
    spread_leaks(survey);
    return !survey->jumps.failed && !survey->tables.failed && !survey->labels.failed &&
           !input->parts.failed && !input->landings.failed && !input->pointers.failed &&
           !input->imports.failed;
}

void survey_deinit(struct survey *survey)
{
    buffer_deinit(&survey->marks_memory);
    buffer_deinit(&survey->facts_memory);
    buffer_deinit(&survey->jumps);
    buffer_deinit(&survey->tables);
    buffer_deinit(&survey->labels);
}
