/* The code is read twice from end to end. The first pass marks the target of each call, and each
 * place that follows a return or a jump. The second takes back those places that a branch of the
 * same function reaches over. Data amid the code upsets the decoding only for a few bytes. */
#include "core/code/x86_extent.h"

#include "core/base/cursor.h"

enum { FUNCTION_ALIGNMENT = 16, LONGEST_BRANCH_BYTES = 1 << 15, MOST_CASES = 1024 };
enum { BREAKPOINT = 0xcc, THROUGH_OPERAND = 0xff };

bool x86_is_table_jump(const struct x86_instruction *in)
{
    return in->opcode == THROUGH_OPERAND && in->has_memory && in->base == X86_NO_REGISTER &&
           in->index != X86_NO_REGISTER;
}

/* Besides `nop`, 32-bit assemblers pad with moves of a register to itself. One of those, `mov edi,
 * edi`, starts the functions of Windows instead. */
static bool is_padding(const struct x86_instruction *in)
{
    unsigned opcode = (unsigned)in->map << 8 | in->opcode;
    return opcode == 0x11f || opcode == BREAKPOINT || (opcode == 0x90 && in->rm == X86_RAX) ||
           (opcode == 0x8b && in->reg == in->rm && in->reg != X86_RDI) ||
           (opcode == 0x8d && in->reg == in->base && in->index == X86_NO_REGISTER &&
            !in->displacement);
}

bool x86_may_start_function(struct span code, uint64_t address)
{
    size_t bytes = 0;
    for (struct x86_instruction in;
         bytes < FUNCTION_ALIGNMENT && x86_decode(span_from(code, bytes), &in) && is_padding(&in);)
        bytes += in.bytes;
    struct span next = span_from(code, bytes);
    return (bytes && (address + bytes) % FUNCTION_ALIGNMENT == 0) ||
           span_starts_with(next, "\x55\x8b\xec") || span_starts_with(next, "\x55\x89\xe5") ||
           span_starts_with(next, "\x8b\xff\x55");
}

/* The exit is `ret`, or `pop eax; jmp eax`. Between it and the rest of the routine lie two jumps
 * for exceptions: to the handler, and back to the block. */
size_t x86_finally_exit_bytes(struct span code)
{
    enum { JUMP = 0xe9, SHORT_JUMP = 0xeb, JUMP_BYTES = 5 };
    size_t at = span_starts_with(code, "\xc3\xe9")           ? 1 + JUMP_BYTES
                : span_starts_with(code, "\x58\xff\xe0\xe9") ? 3 + JUMP_BYTES
                                                             : 0;
    struct x86_instruction back;
    return at && x86_decode(span_from(code, at), &back) && back.map == X86_MAP_PLAIN &&
                   (back.opcode == JUMP || back.opcode == SHORT_JUMP) &&
                   back.immediate < -(int64_t)at && back.immediate > -LONGEST_BRANCH_BYTES
               ? at + back.bytes
               : 0;
}

struct sweep {
    struct span code;
    uint64_t address;
    bool is_32;
    struct address_space tables;
    uint8_t *marks;
    size_t at, end; /* of the instruction */
    struct x86_instruction in;
};

/* Moves on to the next instruction. None reaches over a known start. */
static bool advance(struct sweep *sweep)
{
    for (sweep->at = sweep->end; sweep->at < sweep->code.bytes; sweep->at++) {
        sweep->at += x86_finally_exit_bytes(span_from(sweep->code, sweep->at));
        if (sweep->at == sweep->code.bytes || sweep->marks[sweep->at] == X86_SKIPPED ||
            !x86_decode_as(span_from(sweep->code, sweep->at), sweep->is_32, &sweep->in))
            continue;
        size_t limit = sweep->at + sweep->in.bytes;
        for (sweep->end = sweep->at + 1;
             sweep->end < limit && sweep->marks[sweep->end] < X86_START;)
            sweep->end++;
        if (sweep->end == limit)
            return true;
    }
    return false;
}

static size_t direct_target(const struct sweep *sweep)
{
    return sweep->in.opcode == THROUGH_OPERAND ? SIZE_MAX
                                               : sweep->end + (size_t)sweep->in.immediate;
}

/* Delphi keeps data right before its routines, most of which begin with `push ebp; mov ebp, esp`.
 * In Windows' own functions, `mov edi, edi` comes before that. */
static void mark_prologues(const struct sweep *sweep)
{
    for (size_t at = -sweep->address % 4; at < sweep->code.bytes; at += 4)
        if (span_starts_with(span_from(sweep->code, at), "\x55\x8b\xec") &&
            !span_starts_with(span_from(sweep->code, at - 2), "\x8b\xff"))
            sweep->marks[at] = X86_START;
}

static void mark_candidates(struct sweep sweep)
{
    bool has_left = true;
    for (size_t previous_end = 0; advance(&sweep); previous_end = sweep.end) {
        has_left |= sweep.at != previous_end && sweep.marks[sweep.at - 1] == X86_SKIPPED;
        if (is_padding(&sweep.in))
            continue;
        if (has_left && sweep.marks[sweep.at] == X86_UNMARKED)
            sweep.marks[sweep.at] = X86_LIKELY_START;
        enum x86_flow flow = x86_flow_of(&sweep.in);
        size_t target = direct_target(&sweep);
        if (flow == X86_CALL && target < sweep.code.bytes && target != sweep.end &&
            sweep.marks[target] != X86_SKIPPED)
            sweep.marks[target] = X86_START;
        has_left = flow == X86_CALL ? x86_may_start_function(span_from(sweep.code, sweep.end),
                                                             sweep.address + sweep.end)
                                    : flow != X86_GO_ON && flow != X86_BRANCH;
    }
}

/* Puts the instruction and its target into one function, unless a known start lies between. The
 * head of a loop loses its mark as well. Returns whether it did. */
static bool join(const struct sweep *sweep, size_t target)
{
    size_t low = target < sweep->at ? target : sweep->at;
    size_t high = target < sweep->at ? sweep->at : target;
    if (target >= sweep->code.bytes || high - low > LONGEST_BRANCH_BYTES)
        return false;
    for (size_t i = low + 1; i <= high; i++)
        if (sweep->marks[i] >= X86_START)
            return false;
    for (size_t i = target == low ? low : low + 1; i <= high; i++)
        if (sweep->marks[i] == X86_LIKELY_START)
            sweep->marks[i] = X86_UNLIKELY_START;
    return true;
}

static void join_cases(const struct sweep *sweep)
{
    for (size_t i = 0; i < MOST_CASES; i++) {
        uint64_t slot = (uint32_t)sweep->in.displacement + 4 * i;
        if (!join(sweep, span_fixed(address_space_at(sweep->tables, slot), 0, 4) - sweep->address))
            return;
    }
}

/* A jump to a likely start is a tail call, if no branch says otherwise. */
static void join_branches(struct sweep sweep)
{
    while (advance(&sweep)) {
        enum x86_flow flow = x86_flow_of(&sweep.in);
        size_t target = direct_target(&sweep);
        if (flow == X86_JUMP && x86_is_table_jump(&sweep.in))
            join_cases(&sweep);
        else if (flow == X86_BRANCH || (flow == X86_JUMP && target < sweep.code.bytes &&
                                        sweep.marks[target] < X86_LIKELY_START))
            join(&sweep, target);
    }
}

void x86_mark_starts(struct span code, uint64_t address, bool is_32, struct address_space tables,
                     uint8_t *marks)
{
    struct sweep sweep = {code, address, is_32, tables, NULL, 0, 0, {0}};
    sweep.marks = marks;
    if (is_32)
        mark_prologues(&sweep);
    mark_candidates(sweep);
    join_branches(sweep);
}
