#include "core/hooking/steps.h"

#include <string.h>

#include "core/base/cursor.h"
#include "core/code/x86_effect.h"
#include "core/hooking/gates.h"

enum {
    LOCK_PREFIX = 0xf0,
    PUSH_FRAME_POINTER = 0x55,
    IMPORT_CALL_BYTES = 6,
    PADDING_LIMIT_BYTES = 32,
    ARGUMENT_REGISTERS = 0x3c6, /* a bit each for rcx, rdx, rsi, rdi, r8 and r9 */
};

static uint64_t frame_at(const struct steps *steps, const struct step *step)
{
    const struct plan_input *input = steps->survey->input;
    return input->frame_at(input->context, input->address + step->at);
}

static bool is_padding(uint8_t kind)
{
    return kind == KIND_PADDING || kind == KIND_BREAKPOINT;
}

bool steps_may_break_at(const struct steps *steps, uint32_t offset)
{
    uint8_t kind = steps->survey->marks[offset] & MARK_KIND;
    return kind && (!is_padding(kind) || survey_part_at(steps->survey, offset) != NO_PART);
}

static bool goes_on(uint8_t kind)
{
    return (kind < KIND_JUMP || kind > KIND_RETURN) && kind != KIND_TRAP;
}

/* Reads the marks of eight bytes at once. Returns the length of the instruction at an offset, and
 * tells whether control may arrive inside it. */
static uint32_t measure(const struct survey *survey, uint32_t at, uint32_t part_end,
                        bool *is_entered)
{
    const uint64_t each_byte = UINT64_MAX / UINT8_MAX;
    uint64_t marks;
    __builtin_memcpy(&marks, survey->marks + at + 1, sizeof marks);
    uint64_t starts = marks & each_byte * MARK_KIND;
    uint32_t bytes = starts ? (uint32_t)__builtin_ctzll(starts) / 8 + 1 : 0;
    if (bytes && at + bytes <= part_end) {
        *is_entered = marks & each_byte * MARK_PINNED & (((uint64_t)1 << 8 * (bytes - 1)) - 1);
        return bytes;
    }
    struct x86_instruction instruction;
    survey_decode(survey, at, &instruction);
    *is_entered = false;
    for (uint32_t i = 1; i < instruction.bytes; i++)
        *is_entered |= (survey->marks[at + i] & MARK_PINNED) != 0;
    return instruction.bytes;
}

/* The padding after the part counts too. */
static bool collect(struct steps *steps)
{
    const struct survey *survey = steps->survey;
    uint32_t start = steps->part->start, at = start, end = at + steps->part->bytes;
    size_t most = steps->part->bytes + PADDING_LIMIT_BYTES + 1;
    steps->first = buffer_reserve(&steps->memory, most * (sizeof(struct step) + sizeof(uint32_t)));
    if (!steps->first)
        return false;
    steps->index_at = (uint32_t *)(steps->first + most);
    struct step *step = steps->first;
    for (; at < end + PADDING_LIMIT_BYTES; at += step++->bytes) {
        uint8_t mark = survey->marks[at], kind = mark & MARK_KIND;
        if (at >= end && (!is_padding(kind) || mark & MARK_PINNED))
            break;
        bool is_entered;
        *step = (struct step){
            .at = at, .bytes = (uint8_t)measure(survey, at, end, &is_entered), .kind = kind};
        step->flags = (mark & MARK_PINNED ? STEP_PINNED : 0) |
                      (kind >= KIND_CALL || is_entered ? STEP_FIXED : 0);
        steps->index_at[at - start] = (uint32_t)(step - steps->first);
    }
    *step = (struct step){.at = at, .flags = STEP_FIXED | STEP_PINNED};
    steps->end = step;
    return true;
}

static struct step *step_holding(const struct steps *steps, int64_t offset)
{
    while (!(steps->survey->marks[offset] & MARK_KIND))
        offset--;
    return steps->first + steps->index_at[offset - steps->part->start];
}

/* False for a branch into the middle of an instruction, other than one that skips a lock. */
static bool link_step(struct steps *steps, struct step *step)
{
    const struct survey *survey = steps->survey;
    int64_t offset = step->kind == KIND_JUMP || step->kind == KIND_BRANCH
                         ? steps_direct_target(steps, step)
                         : -1;
    if ((uint64_t)(offset - steps->part->start) < steps->part->bytes) {
        struct step *target = step_holding(steps, offset);
        if (target->at != offset) {
            target->flags |= STEP_FIXED;
            step->flags |= STEP_FIXED;
            step->kind = step->kind == KIND_JUMP ? KIND_TRAP : KIND_FIXED;
            return target->at + 1 == offset &&
                   ((const uint8_t *)survey->input->code.data)[target->at] == LOCK_PREFIX;
        }
        target->flags |= STEP_TARGET;
        step->flags |= STEP_IS_INNER;
        step->target = (int32_t)(target - steps->first);
        return true;
    }
    struct x86_instruction instruction;
    survey_decode(survey, step->at, &instruction);
    struct destination to = survey_destination(survey, step->at, &instruction);
    step->target = (int32_t)to.offset;
    bool is_lone = to.is_known && survey_holds(survey, to.offset) &&
                   (survey->marks[to.offset] & MARK_KIND) == KIND_LONE_RETURN;
    step->import = (uint8_t)(is_lone ? IMPORT_OF_LONE : to.import);
    step->is_indirect = !to.is_known;
    return true;
}

/* Code that nothing is seen to lead to is left as it is. Where there are indirect jumps, it also
 * shows that their targets are not all known. */
static enum refusal find_dead_code(struct steps *steps, const struct part_facts *facts)
{
    bool is_live = false, may_end = true;
    for (struct step *step = steps->first; step < steps->end; step++) {
        bool is_outside = step->at - steps->part->start >= steps->part->bytes;
        step->flags |= is_live ? STEP_FOLLOWS : 0;
        if (step->flags & STEP_FOLLOWS && step[-1].kind == KIND_CALL)
            step->flags |= STEP_PINNED;
        if (!(step->flags & (STEP_FOLLOWS | STEP_PINNED | STEP_TARGET))) {
            if (facts->has_indirect_jump && !is_padding(step->kind) && step->kind != KIND_JUMP &&
                step->kind != KIND_TRAP)
                return REFUSED_JUMPS;
            bool is_free = (step->kind == KIND_BREAKPOINT ||
                            (step->kind == KIND_PADDING && !(step->flags & STEP_FIXED))) &&
                           (step[-1].flags & STEP_FREE || !goes_on(step[-1].kind));
            step->flags = is_free ? STEP_FREE : step->flags | STEP_FIXED;
            if (!is_free && goes_on(step->kind) && step[1].flags & STEP_TARGET)
                step[1].flags |= STEP_PINNED;
            continue;
        }
        step->flags |= is_outside ? STEP_FIXED : 0;
        is_live = goes_on(step->kind);
        if (!is_padding(step->kind))
            may_end = !is_live || step->kind == KIND_CALL;
    }
    return may_end || !facts->is_function ? NOT_REFUSED : REFUSED_NO_END;
}

static bool is_live(const struct step *step)
{
    return step->flags & (STEP_FOLLOWS | STEP_PINNED | STEP_TARGET);
}

/* A processor that checks indirect branches wants endbr64 at their targets. */
static struct step *past_branch_target(struct step *step)
{
    if (step->kind != KIND_BRANCH_TARGET)
        return step;
    step[1].flags |= STEP_PINNED;
    return step + 1;
}

static bool has_row(uint8_t import, unsigned wants)
{
    return import == IMPORT_OF_LONE ||
           (wants & WANTS_LIBRARY_CALLS &&
            (import == IMPORT_WITH_ROW || import == IMPORT_WITHOUT_RETURN));
}

/* Whether the call can be made to go through a stub, and keep its return address. */
static bool may_redirect(const struct steps *steps, const struct step *call)
{
    const uint8_t *end = (const uint8_t *)steps->survey->input->code.data + call->at + call->bytes;
    /* Windows' own programs add a REX prefix, which is ignored before another prefix. */
    bool has_rex = call->bytes == IMPORT_CALL_BYTES + 1 && end[-IMPORT_CALL_BYTES - 1] == 0x48;
    return ((call->bytes == IMPORT_CALL_BYTES || has_rex) && end[-IMPORT_CALL_BYTES] == 0xff) ||
           (!call->is_indirect && call->bytes >= LONG_JUMP_BYTES && end[-LONG_JUMP_BYTES] == 0xe8);
}

size_t steps_candidates(const struct steps *steps, const struct step *call,
                        int32_t imports[CALL_CANDIDATES])
{
    struct x86_instruction instruction, load;
    survey_decode(steps->survey, call->at, &instruction);
    const struct step *const *loads = (const struct step *const *)steps->loads.data;
    size_t count = 0;
    for (size_t i = 0; i < steps->loads.bytes / sizeof(void *) && !instruction.has_memory; i++) {
        survey_decode(steps->survey, loads[i]->at, &load);
        size_t known = 0;
        while (known < count && imports[known] != loads[i]->target)
            known++;
        if (load.reg != instruction.rm || known < count)
            continue;
        /* Of too many, those that are loaded last before the call are the likeliest. */
        if (count < CALL_CANDIDATES)
            imports[count++] = loads[i]->target;
        else if (loads[i] < call)
            imports[i % CALL_CANDIDATES] = loads[i]->target;
    }
    return count;
}

/* If a call comes before there is room for a gate, and nothing else leads to it, this returns that
 * call. It adds the bytes that are pushed on the way, and a bit for each register that changes. An
 * instruction that may change xmm0 counts as changing rax.
 */
static struct step *call_soon_after(const struct steps *steps, struct step *first,
                                    int32_t *stack_bytes, unsigned *changed)
{
    struct step *step = first;
    for (; step->kind == KIND_PLAIN && !(step->flags & STEP_TARGET); step++)
        if (step[1].at - first->at >= LONG_JUMP_BYTES || step[1].flags & STEP_PINNED)
            return NULL;
    if (step->kind != KIND_CALL || step->flags & STEP_TARGET || !may_redirect(steps, step))
        return NULL;
    for (; first < step; first++) {
        struct x86_instruction instruction;
        survey_decode(steps->survey, first->at, &instruction);
        struct x86_effect effect = x86_effect_of(&instruction, 0);
        *stack_bytes -= effect.stack_step;
        *changed |=
            effect.changed | (memchr((const uint8_t *)steps->survey->input->code.data + first->at,
                                     0x0f, first->bytes) != NULL);
        if (effect.changed >> X86_RSP & 1)
            return NULL;
    }
    return step;
}

static void choose_for_call(struct steps *steps, struct step *call, unsigned wants)
{
    int32_t imports[CALL_CANDIDATES];
    if (has_row(call->import, wants) && may_redirect(steps, call))
        call->flags |= STEP_HAS_ROW;
    if (call->is_indirect && steps->loads.bytes && steps_candidates(steps, call, imports))
        call->flags |= STEP_CHECKS_CALL | STEP_MOVED;
    bool may_leak = call->is_indirect || call->import == IMPORT_OF_HOOKED
                        ? steps->reports_calls
                        : !call->import && survey_holds(steps->survey, call->target) &&
                              steps->survey->marks[call->target] & MARK_LEAKS;
    if (call->import == IMPORT_WITHOUT_RETURN || call + 1 == steps->end ||
        !(may_leak || call->flags & (STEP_HAS_ROW | STEP_CHECKS_CALL)))
        return;
    int32_t stack_bytes = 0;
    unsigned changed = 0;
    struct step *next = call_soon_after(steps, call + 1, &stack_bytes, &changed);
    call->loses_result = next && !stack_bytes && changed & 1;
    if (!next || stack_bytes)
        next = past_branch_target(call + 1);
    if (next->kind == KIND_CALL ? may_redirect(steps, next) : !(next->flags & STEP_FIXED)) {
        next->flags |= STEP_CLOSES | (next->kind == KIND_CALL ? 0 : STEP_MOVED);
        call->flags |= STEP_IS_CLOSED;
    }
}

static bool is_tail_jump(const struct steps *steps, const struct step *jump,
                         const struct part_facts *facts)
{
    const struct survey *survey = steps->survey;
    if (jump->flags & STEP_IS_INNER)
        return !jump->target && facts->is_function && steps->first->kind == KIND_BRANCH_TARGET;
    if (jump->import)
        return true;
    uint32_t to = jump->is_indirect ? NO_PART : survey_part_at(survey, jump->target);
    bool is_to_start = to != NO_PART && (int32_t)survey->parts[to].start == jump->target;
    if (to != NO_PART && (!survey->facts[to].is_function || (to == facts->owner && !is_to_start)))
        return false;
    return (is_to_start && facts->is_function) || frame_at(steps, jump) <= FRAME_EMPTY;
}

static void choose_for_jump(struct steps *steps, struct step *jump, const struct part_facts *facts,
                            unsigned wants)
{
    if (has_row(jump->import, wants))
        jump->flags |= STEP_HAS_ROW;
    else if (!steps->reports_calls || !is_tail_jump(steps, jump, facts))
        return;
    if (jump->flags & STEP_IS_INNER)
        jump->target = (int32_t)steps->part->start;
    jump->flags = (jump->flags & (uint16_t)~STEP_IS_INNER) | STEP_IS_TAIL;
    if (jump->kind == KIND_INDIRECT_JUMP || step_is_short_branch(jump))
        jump->flags |= STEP_MOVED;
}

/* Many functions push a register and at once make a call. */
static bool enters_late(struct steps *steps, struct step *entry)
{
    const uint8_t *code = steps->survey->input->code.data;
    int32_t stack_bytes = 0;
    unsigned changed = 0;
    struct step *step = call_soon_after(steps, entry, &stack_bytes, &changed);
    if (!step || stack_bytes < 0 || steps->wants & WANTS_DIVERSION ||
        (steps->wants & WANTS_ARGUMENTS && changed & ARGUMENT_REGISTERS) ||
        (changed >> X86_RBP & 1 && code[entry->at] != PUSH_FRAME_POINTER))
        return false;
    step->late_entry_bytes = (uint8_t)(stack_bytes + 8);
    steps->pushes_frame_pointer = code[entry->at] == PUSH_FRAME_POINTER;
    return true;
}

/* A debugger's breakpoint on a function lies after `push %rbp; mov %rsp,%rbp`, which would be in
 * the middle of a gate. So the gate goes there, if it then covers only one instruction. */
static bool may_spare_prologue(const struct steps *steps, const struct step *entry)
{
    const struct plan_input *input = steps->survey->input;
    return !input->marks_jumps && !(steps->wants & WANTS_DIVERSION) && steps->end - entry > 2 &&
           span_starts_with(span_from(input->code, entry->at), "\x55\x48\x89\xe5") &&
           !(entry->flags & STEP_TARGET) && entry[1].flags == STEP_FOLLOWS &&
           entry[2].flags == STEP_FOLLOWS && entry[2].kind < KIND_BRANCH &&
           entry[2].bytes >= LONG_JUMP_BYTES;
}

static enum refusal choose_hooks(struct steps *steps, const struct part_facts *facts,
                                 unsigned wants)
{
    bool has_entry = wants & (WANTS_CALLS | WANTS_TAP) && facts->is_function;
    struct step *entry = has_entry ? past_branch_target(steps->first) : NULL;
    steps->spares_prologue &= entry && may_spare_prologue(steps, entry);
    if (entry && steps->spares_prologue) {
        entry[0].flags |= STEP_FIXED;
        entry[1].flags |= STEP_FIXED;
        entry[2].flags |= STEP_PINNED | STEP_ENTERS | STEP_MOVED;
        steps->pushes_frame_pointer = true;
    } else if (entry) {
        entry->flags |= enters_late(steps, entry) ? 0 : STEP_ENTERS | STEP_MOVED;
        if (entry->flags & STEP_ENTERS && entry->flags & STEP_FIXED)
            return REFUSED_ENTRY;
    }
    bool has_label = false, has_unclear_jump = false;
    for (struct step *step = steps->first; step < steps->end; step++) {
        if (!is_live(step))
            continue;
        if (step->kind == KIND_CALL)
            choose_for_call(steps, step, wants);
        else if (step->kind >= KIND_BRANCH && step->kind <= KIND_INDIRECT_JUMP)
            choose_for_jump(steps, step, facts, wants);
        else if (step->kind == KIND_RETURN && (steps->reports_calls || wants & WANTS_RESULT))
            step->flags |= STEP_EXITS | STEP_MOVED;
        if (step->flags & (STEP_EXITS | STEP_IS_TAIL) && step->flags & STEP_FIXED)
            return REFUSED_EXIT;
        has_label |= step > steps->first && steps->survey->marks[step->at] & MARK_TAKEN;
        has_unclear_jump |= step->flags & STEP_IS_TAIL && step->is_indirect &&
                            frame_at(steps, step) == FRAME_UNKNOWN;
    }
    return has_label && has_unclear_jump ? REFUSED_JUMPS : NOT_REFUSED;
}

enum refusal steps_list(struct steps *steps, uint32_t part, unsigned wants)
{
    const struct part_facts *facts = &steps->survey->facts[part];
    steps->part = &steps->survey->parts[part];
    steps->wants = wants;
    steps->reports_calls = wants & WANTS_CALLS && !(wants & WANTS_DIVERSION);
    steps->misses_library_call = false;
    steps->loads.bytes = 0;
    if (!collect(steps))
        return REFUSED_TOO_MANY;
    for (struct step *step = steps->first; step < steps->end; step++) {
        bool has_destination = step->kind == KIND_CALL ||
                               (step->kind >= KIND_IMPORT_LOAD && step->kind <= KIND_INDIRECT_JUMP);
        if (has_destination && !link_step(steps, step))
            return REFUSED_UNDECODABLE;
        if (step->kind == KIND_IMPORT_LOAD && has_row(step->import, wants))
            buffer_put(&steps->loads, &step, sizeof(void *));
    }
    enum refusal refusal = find_dead_code(steps, facts);
    return refusal ? refusal : choose_hooks(steps, facts, wants);
}
