#include "core/objects/eh_frame.h"

#include "core/base/cursor.h"

/* DWARF's numbers for the frame pointer, the stack pointer and the return address. On any other
 * processor they match no register, so that only the extents of functions are understood. */
#if defined __x86_64__ && !defined GENERIC_PROCESSOR
enum { DWARF_FP = 6, DWARF_SP = 7, DWARF_RETURN = 16 };
#elif defined __aarch64__ && !defined GENERIC_PROCESSOR
enum { DWARF_FP = 29, DWARF_SP = 31, DWARF_RETURN = 30 };
#else
enum { DWARF_FP = 0xfff0, DWARF_SP, DWARF_RETURN };
#endif

enum { REMEMBERED_RULES = 4 };

enum {
    POINTER_FORM = 0x0f,
    POINTER_ULEB128 = 0x01,
    POINTER_UDATA4 = 0x03,
    POINTER_SDATA4 = 0x0b,
    POINTER_PC_RELATIVE = 0x10,
    POINTER_DATA_RELATIVE = 0x30,
    POINTER_INDIRECT = 0x80,
    POINTER_OMITTED = 0xff,
};

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_RETURN_IS_SIGNED = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    OP_DEREF = 0x06,
    OP_REGISTER_PLUS = 0x70,
};

struct entry {
    uint64_t start, bytes, code_factor;
    int64_t data_factor;
    struct cursor common_program, program;
    uint64_t handlers; /* the address of its table of exception handlers, or 0 */
};

/* The state of DWARF's call frame program, which runs until `location` passes the wanted pc. */
struct machine {
    struct frame_rule rule, remembered[REMEMBERED_RULES];
    unsigned remembered_count;
    uint64_t location;
};

static int64_t read_signed(struct cursor *cursor)
{
    size_t before = cursor->left;
    uint64_t value = cursor_varint(cursor);
    size_t bits = 7 * (before - cursor->left);
    if (bits && bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

static uint64_t read_pointer(struct cursor *cursor, uint64_t encoding)
{
    uint64_t base = encoding & POINTER_PC_RELATIVE ? (uintptr_t)cursor->at : 0;
    switch (encoding & POINTER_FORM) {
    case POINTER_UDATA4:
        return base + cursor_fixed(cursor, 4);
    case POINTER_SDATA4:
        return base + (uint64_t)(int32_t)cursor_fixed(cursor, 4);
    default:
        cursor->failed |= (encoding & 3) != 0;
        return base + cursor_fixed(cursor, 8);
    }
}

static struct cursor record_at(const uint8_t *record)
{
    struct cursor length = cursor_over((struct span){record, 4});
    return cursor_over((struct span){record + 4, cursor_fixed(&length, 4)});
}

/* Reads a function's entry (FDE) together with the common record (CIE) that it refers to. Returns
 * false if `record` is itself a common record. */
static bool read_entry(const uint8_t *record, struct entry *entry)
{
    struct cursor own = record_at(record);
    uint64_t back = cursor_fixed(&own, 4);
    if (back == 0)
        return false;
    struct cursor common = record_at(record + 4 - back);
    cursor_take(&common, 5);
    const char *augmentation = (const char *)common.at;
    while (cursor_fixed(&common, 1))
        continue;
    entry->code_factor = cursor_varint(&common);
    entry->data_factor = read_signed(&common);
    cursor_varint(&common);

    uint64_t encoding = 0;
    uint64_t handlers_encoding = POINTER_OMITTED;
    bool has_data = !common.failed && *augmentation == 'z';
    if (has_data) {
        struct cursor data = cursor_over(cursor_string(&common));
        for (const char *letter = augmentation + 1; *letter; letter++) {
            uint64_t value =
                cursor_fixed(&data, *letter == 'R' || *letter == 'L' || *letter == 'P');
            if (*letter == 'R')
                encoding = value;
            if (*letter == 'L')
                handlers_encoding = value;
            if (*letter == 'P')
                read_pointer(&data, value);
        }
    }
    entry->start = read_pointer(&own, encoding);
    entry->bytes = read_pointer(&own, encoding & POINTER_FORM);
    struct cursor own_data = cursor_over(has_data ? cursor_string(&own) : (struct span){0});
    struct cursor raw = own_data;
    bool has_handlers = handlers_encoding != POINTER_OMITTED &&
                        read_pointer(&raw, handlers_encoding & POINTER_FORM) != 0;
    entry->handlers = has_handlers ? read_pointer(&own_data, handlers_encoding) : 0;
    entry->common_program = common;
    entry->program = own;
    return !common.failed && !own.failed;
}

struct index_row {
    int32_t start, entry;
};

static const struct index_row *rows_of(const uint8_t *header, uint32_t *count)
{
    bool is_usual = header[0] == 1 && (header[1] & POINTER_FORM) == POINTER_SDATA4 &&
                    header[2] == POINTER_UDATA4 &&
                    header[3] == (POINTER_DATA_RELATIVE | POINTER_SDATA4);
    *count = is_usual ? *(const uint32_t *)(header + 8) : 0;
    return (const void *)(header + 12);
}

const uint8_t *eh_frame_row(const uint8_t *header, uint32_t row, uint64_t *start)
{
    uint32_t count;
    const struct index_row *rows = rows_of(header, &count);
    if (row >= count)
        return NULL;
    *start = (uintptr_t)(header + rows[row].start);
    return header + rows[row].entry;
}

const uint8_t *eh_frame_find_indexed(const uint8_t *header, uint64_t pc)
{
    uint32_t end = 0, high;
    const struct index_row *rows = rows_of(header, &high);
    while (end < high) {
        uint32_t middle = end + (high - end) / 2;
        if ((uintptr_t)(header + rows[middle].start) <= pc)
            end = middle + 1;
        else
            high = middle;
    }
    return end ? header + rows[end - 1].entry : NULL;
}

const uint8_t *eh_frame_find_unindexed(struct span eh_frame, uint64_t pc)
{
    for (struct cursor records = cursor_over(eh_frame); records.left;) {
        const uint8_t *record = records.at;
        struct entry entry;
        if (cursor_take(&records, cursor_fixed(&records, 4)).bytes && read_entry(record, &entry) &&
            pc - entry.start < entry.bytes)
            return record;
    }
    return NULL;
}

/* `common` is the part of a common record that follows its id. Compilers put the routine first in
 * its data. */
static bool read_personality(struct cursor common, struct frame_personality *personality)
{
    cursor_take(&common, 1);
    if (!span_equal(cursor_take(&common, 2), span_of_text("zP")))
        return false;
    while (cursor_fixed(&common, 1))
        continue;
    for (int i = 0; i < 3; i++)
        cursor_varint(&common);
    struct cursor data = cursor_over(cursor_string(&common));
    uint64_t encoding = cursor_fixed(&data, 1);
    const uint8_t *field = data.at;
    uint64_t address = read_pointer(&data, encoding);
    *personality = (struct frame_personality){address, encoding & POINTER_INDIRECT,
                                              data.at == field + 4 ? field : NULL};
    return !data.failed;
}

bool eh_frame_next_personality(struct span *eh_frame, struct frame_personality *personality)
{
    for (struct cursor records = cursor_over(*eh_frame); records.left && !records.failed;) {
        struct cursor record = cursor_over(cursor_take(&records, cursor_fixed(&records, 4)));
        if (cursor_fixed(&record, 4) == 0 && read_personality(record, personality)) {
            *eh_frame = (struct span){records.at, records.left};
            return true;
        }
    }
    return false;
}

static void set_base_register(struct frame_rule *rule, uint64_t number)
{
    rule->base = FRAME_BASE_UNKNOWN;
    if (number == DWARF_SP || number == DWARF_FP)
        rule->base = number == DWARF_SP ? FRAME_BASE_SP : FRAME_BASE_FP;
}

static void set_base_expression(struct frame_rule *rule, struct span bytes)
{
    struct cursor expression = cursor_over(bytes);
    bool from_fp = cursor_fixed(&expression, 1) == OP_REGISTER_PLUS + DWARF_FP;
    rule->offset = read_signed(&expression);
    bool loads = cursor_fixed(&expression, 1) == OP_DEREF && expression.left == 0;
    rule->base = from_fp && loads ? FRAME_BASE_THROUGH_FP : FRAME_BASE_UNKNOWN;
}

static void set_saved(struct frame_rule *rule, uint64_t number, int64_t offset)
{
    if (number == DWARF_FP)
        rule->saved_fp_offset = offset;
    if (number == DWARF_RETURN)
        rule->saved_return_offset = offset;
}

static bool run_instruction(struct machine *machine, const struct entry *entry, struct cursor *in)
{
    struct frame_rule *rule = &machine->rule;
    uint64_t opcode = cursor_fixed(in, 1);
    uint64_t operand = opcode & 0x3f;
    switch (opcode >= CFA_ADVANCE_LOC ? opcode & CFA_RESTORE : opcode) {
    case CFA_NOP:
    case CFA_RETURN_IS_SIGNED:
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        operand = cursor_fixed(in, (size_t)1 << (opcode - CFA_ADVANCE_LOC1));
        __attribute__((fallthrough));
    case CFA_ADVANCE_LOC:
        machine->location += operand * entry->code_factor;
        return true;
    case CFA_OFFSET_EXTENDED:
        operand = cursor_varint(in);
        __attribute__((fallthrough));
    case CFA_OFFSET:
        set_saved(rule, operand, (int64_t)cursor_varint(in) * entry->data_factor);
        return true;
    case CFA_OFFSET_EXTENDED_SF:
        operand = cursor_varint(in);
        set_saved(rule, operand, read_signed(in) * entry->data_factor);
        return true;
    case CFA_RESTORE_EXTENDED:
    case CFA_SAME_VALUE:
        operand = cursor_varint(in);
        __attribute__((fallthrough));
    case CFA_RESTORE:
        set_saved(rule, operand, 0);
        return true;
    case CFA_UNDEFINED:
        rule->is_outermost |= cursor_varint(in) == DWARF_RETURN;
        return true;
    case CFA_REGISTER:
        operand = cursor_varint(in);
        cursor_varint(in);
        return operand != DWARF_RETURN;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == REMEMBERED_RULES)
            return false;
        machine->remembered[machine->remembered_count++] = *rule;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        *rule = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA:
        set_base_register(rule, cursor_varint(in));
        __attribute__((fallthrough));
    case CFA_DEF_CFA_OFFSET:
        rule->offset = (int64_t)cursor_varint(in);
        return true;
    case CFA_DEF_CFA_REGISTER:
        set_base_register(rule, cursor_varint(in));
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        set_base_expression(rule, cursor_string(in));
        return true;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        operand = cursor_varint(in);
        cursor_string(in);
        return operand != DWARF_RETURN;
    case CFA_GNU_ARGS_SIZE:
        cursor_varint(in);
        return true;
    default:
        return false;
    }
}

static bool run_program(struct machine *machine, const struct entry *entry, struct cursor program,
                        uint64_t pc)
{
    while (program.left && machine->location <= pc)
        if (!run_instruction(machine, entry, &program))
            return false;
    return !program.failed;
}

bool eh_frame_rule(const uint8_t *record, uint64_t pc, struct frame_rule *rule, uint64_t *start)
{
    struct entry entry;
    if (!read_entry(record, &entry) || pc - entry.start >= entry.bytes)
        return false;
    struct machine machine = {.location = entry.start};
    bool understood = run_program(&machine, &entry, entry.common_program, pc) &&
                      run_program(&machine, &entry, entry.program, pc);
    *rule = machine.rule;
    *start = entry.start;
    return understood;
}

bool eh_frame_extent(const uint8_t *record, uint64_t pc, struct frame_extent *extent)
{
    struct entry entry;
    if (!read_entry(record, &entry) || pc - entry.start >= entry.bytes)
        return false;
    *extent = (struct frame_extent){entry.start, entry.bytes, entry.handlers};
    return true;
}

bool eh_frame_landing_pads(struct span handlers, uint64_t start, struct buffer *pads)
{
    struct cursor header = cursor_over(handlers);
    if (cursor_fixed(&header, 1) != POINTER_OMITTED)
        return false;
    if (cursor_fixed(&header, 1) != POINTER_OMITTED)
        cursor_varint(&header);
    uint64_t encoding = cursor_fixed(&header, 1);
    struct cursor rows = cursor_over(cursor_string(&header));
    while (rows.left && !rows.failed) {
        uint64_t fields[3];
        for (size_t i = 0; i < 3; i++)
            fields[i] =
                encoding == POINTER_ULEB128 ? cursor_varint(&rows) : read_pointer(&rows, encoding);
        cursor_varint(&rows);
        struct landing_pad pad = {start + fields[0], fields[1], start + fields[2]};
        if (fields[2])
            buffer_put(pads, &pad, sizeof pad);
    }
    return !header.failed && !rows.failed && !pads->failed;
}
