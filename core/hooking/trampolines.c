#include "core/hooking/trampolines.h"

#include <string.h>

#include "core/hooking/gates.h"

enum {
    RETURN = 0xc3,
    CALL = 0xe8,
    SHORT_JUMP = 0xeb,
    PUSH_CONSTANT = 0x68,
    /* Neither prefix changes what a direct call or jump does. */
    ADDRESS_PREFIX = 0x67,
    SEGMENT_PREFIX = 0x3e,
    /* The operations of the opcode 0xff. */
    JUMP_THROUGH = 4,
    PUSH_FROM = 6,
    HOOK_CALL_BYTES = 6,
    ENTRY_ALIGNMENT = 16,
};

struct output {
    struct plan *plan;
    struct steps *steps;
    const uint8_t *code;
    uint32_t entry;
};

#define PUT(out, ...)                                                                              \
    buffer_put(&(out)->plan->trampolines, (const uint8_t[]){__VA_ARGS__},                          \
               sizeof(const uint8_t[]){__VA_ARGS__})

static uint32_t here(const struct output *out)
{
    return (uint32_t)out->plan->trampolines.bytes;
}

static void put_word(struct output *out, int64_t value)
{
    buffer_put(&out->plan->trampolines, &(int32_t){(int32_t)value}, 4);
}

/* Puts the distance to an offset in the module, from so many bytes past the start of this field. */
static void put_link(struct output *out, int64_t offset, int64_t from_bytes)
{
    buffer_put(&out->plan->links, &(uint32_t){here(out)}, 4);
    put_word(out, offset - here(out) - from_bytes);
}

static void put_origin(struct output *out, uint32_t original, enum origin_kind kind)
{
    buffer_put(&out->plan->origins,
               &(uint64_t){origin_pack((struct origin){here(out), original, kind})}, 8);
}

static void put_jump_opcode(struct output *out)
{
    if (out->steps->survey->input->marks_jumps)
        PUT(out, SEGMENT_PREFIX);
    PUT(out, JUMP);
}

static void put_jump_back(struct output *out, int64_t offset)
{
    put_jump_opcode(out);
    put_link(out, offset, 4);
}

/* Copies an instruction from its byte `from` on. */
static void put_copy(struct output *out, const struct step *step,
                     const struct x86_instruction *instruction, uint32_t from)
{
    const uint8_t *bytes = out->code + step->at;
    if (instruction->base == X86_RIP) {
        buffer_put(&out->plan->trampolines, bytes + from, instruction->displacement_at - from);
        from = instruction->displacement_at + 4u;
        put_link(out, (int64_t)step->at + step->bytes + instruction->displacement,
                 step->bytes - instruction->displacement_at);
    }
    buffer_put(&out->plan->trampolines, bytes + from, step->bytes - from);
}

/* Puts another operation of the opcode 0xff, on the operand of an indirect call or jump. */
static void put_with_operand(struct output *out, const struct step *step, unsigned operation)
{
    struct x86_instruction instruction;
    survey_decode(out->steps->survey, step->at, &instruction);
    const uint8_t *bytes = out->code + step->at;
    for (uint32_t i = 0; i <= instruction.opcode_at; i++)
        if (bytes[i] != SEGMENT_PREFIX && bytes[i] != 0xf2)
            PUT(out, bytes[i]);
    PUT(out, (uint8_t)((bytes[instruction.opcode_at + 1] & 0xc7) | operation << 3));
    put_copy(out, step, &instruction, instruction.opcode_at + 2u);
}

/* The word for the hook is pushed between these two. */
static void open_hook(struct output *out, uint32_t original)
{
    put_origin(out, original, ORIGIN_OF_HOOK);
    PUT(out, 0x48, 0x8d, 0x64, 0x24, (uint8_t)-RED_ZONE_BYTES);
}

static void close_hook(struct output *out, enum hook_kind kind)
{
    PUT(out, 0xff, 0x15);
    put_word(out, (int64_t)kind * 8 - here(out) - 4);
    PUT(out, 0x48, 0x8d, 0xa4, 0x24, HOOK_PUSHED_BYTES, 0, 0, 0);
}

static void put_hook_with_offset(struct output *out, uint32_t original, enum hook_kind kind,
                                 int64_t offset)
{
    open_hook(out, original);
    PUT(out, PUSH_CONSTANT);
    put_link(out, offset, 4 + HOOK_CALL_BYTES);
    close_hook(out, kind);
}

static void put_hook_with_number(struct output *out, uint32_t original, enum hook_kind kind,
                                 uint8_t number)
{
    open_hook(out, original);
    PUT(out, 0x6a, number);
    close_hook(out, kind);
}

/* Puts the hook if the function or import at `offset` has a tap, and says whether it did. */
static bool put_tap(struct output *out, uint32_t original, enum hook_kind kind, int64_t offset,
                    uint32_t low_bits)
{
    const struct plan_input *input = out->steps->survey->input;
    uint32_t tap =
        input->tap_at ? input->tap_at(input->context, input->address + (uint64_t)offset) : 0;
    if (!tap)
        return false;
    open_hook(out, original);
    PUT(out, PUSH_CONSTANT);
    put_word(out, tap * TAP_UNIT + low_bits);
    close_hook(out, kind);
    return true;
}

/* Each number after a hook is the operand of an instruction that does nothing. */
static void open_number(struct output *out, uint32_t original)
{
    put_origin(out, original, ORIGIN_OF_GLUE);
    PUT(out, 0x0f, 0x1f, 0x80);
}

static void put_call_checks(struct output *out, const struct step *call)
{
    int32_t imports[CALL_CANDIDATES];
    for (size_t i = steps_candidates(out->steps, call, imports); i--;) {
        open_hook(out, call->at);
        put_with_operand(out, call, PUSH_FROM);
        close_hook(out, HOOK_CALLING);
        open_number(out, call->at);
        put_link(out, imports[i], -FIRST_NUMBER_AT);
        open_number(out, call->at);
        put_link(out, call->at + call->bytes, -SECOND_NUMBER_AT);
    }
}

static void put_late_entry(struct output *out, uint32_t original, uint32_t pushed_bytes)
{
    if (out->steps->wants & WANTS_ARGUMENTS)
        put_tap(out, original, HOOK_ARGUMENTS, out->entry, pushed_bytes / 8);
    if (!out->steps->reports_calls)
        return;
    put_hook_with_offset(out, original, HOOK_ENTERED_AND_CALLED, out->steps->part->start);
    open_number(out, original);
    put_word(out, pushed_bytes);
    open_number(out, original);
    put_word(out, out->steps->pushes_frame_pointer);
}

static uint32_t return_address_before(const struct step *step)
{
    while (step[-1].kind != KIND_CALL)
        step--;
    return step->at;
}

static void put_return_hooks(struct output *out, uint32_t original, enum hook_kind kind,
                             const struct step *step)
{
    const struct step *call = step - 1;
    while (call->kind != KIND_CALL)
        call--;
    put_hook_with_offset(out, original, kind, return_address_before(step));
    if (call->flags & STEP_HAS_ROW && !call->loses_result)
        put_tap(out, original, HOOK_RESULT, call->target, 0);
}

static void put_tail_hook(struct output *out, const struct step *jump)
{
    struct x86_instruction instruction;
    survey_decode(out->steps->survey, jump->at, &instruction);
    if (jump->flags & STEP_HAS_ROW) {
        put_hook_with_number(out, jump->at, HOOK_JUMP, JUMP_TO_HOOKED);
    } else if (jump->import == IMPORT_OF_HOOKED) {
        open_hook(out, jump->at);
        PUT(out, 0xff, 0x35);
        put_link(out, jump->target, 4);
        close_hook(out, HOOK_JUMP_TO);
    } else if (jump->import || instruction.base == X86_RSP) {
        put_hook_with_number(out, jump->at, HOOK_JUMP, JUMP_TO_UNHOOKED);
    } else if (jump->is_indirect) {
        open_hook(out, jump->at);
        put_with_operand(out, jump, PUSH_FROM);
        close_hook(out, HOOK_JUMP_TO);
    } else {
        put_hook_with_offset(out, jump->at, HOOK_JUMP, jump->target);
    }
}

/* A stub lies between a call or a tail jump and its target. */
static void put_stub(struct output *out, struct step *step, uint32_t entry)
{
    bool is_call = step->kind == KIND_CALL;
    uint32_t original = is_call ? entry : step->at;
    step->stub = here(out);
    if (step->late_entry_bytes)
        put_late_entry(out, original, step->late_entry_bytes);
    if (is_call && step->flags & STEP_CLOSES)
        put_return_hooks(out, original, HOOK_RETURNED_AND_CALLED, step);
    if (!is_call && out->steps->reports_calls)
        put_tail_hook(out, step);
    if (step->flags & STEP_HAS_ROW) {
        if (!put_tap(out, original, HOOK_ARGUMENTS, step->target, TAP_WITH_CALL))
            put_hook_with_offset(out, original, HOOK_ENTER, step->target);
        bool is_open = step->import != IMPORT_WITHOUT_RETURN && !(step->flags & STEP_IS_CLOSED);
        if (is_open)
            put_hook_with_number(out, original, HOOK_JUMP, JUMP_TO_UNHOOKED);
        const struct plan_part *part = out->steps->part;
        out->steps->misses_library_call |= is_open && is_call && step[1].kind != KIND_TRAP &&
                                           step[1].at < part->start + part->bytes;
        if (step->flags & STEP_IS_CLOSED)
            buffer_put(&out->plan->calls,
                       &(struct plan_call){return_address_before(step + 1), step->target},
                       sizeof(struct plan_call));
    }
    put_origin(out, original, ORIGIN_OF_GLUE);
    struct x86_instruction instruction;
    survey_decode(out->steps->survey, step->at, &instruction);
    if (instruction.opcode != 0xff)
        put_jump_back(out, step->at + step->bytes + instruction.immediate);
    else if (is_call)
        put_with_operand(out, step, JUMP_THROUGH);
    else
        put_copy(out, step, &instruction, 0);
}

static bool has_stub(const struct step *step)
{
    return step->flags & (STEP_IS_TAIL | STEP_HAS_ROW) || step->late_entry_bytes ||
           (step->kind == KIND_CALL && step->flags & STEP_CLOSES);
}

/* Where in the trampolines a call or a branch now leads, or 0 if it leads where it did. */
static uint32_t new_target(const struct output *out, const struct step *step)
{
    if (step->flags & STEP_IS_INNER)
        return out->steps->first[step->target].copy;
    return step->stub;
}

/* The distance is the copy's last field. One to another copy is filled in later. */
static void put_branch(struct output *out, struct step *step)
{
    struct x86_instruction instruction;
    survey_decode(out->steps->survey, step->at, &instruction);
    if (step->kind == KIND_BRANCH)
        PUT(out, 0x0f, (uint8_t)(0x80 | (instruction.opcode & 15)));
    else
        put_jump_opcode(out);
    if (step->stub ||
        (step->flags & STEP_IS_INNER && out->steps->first[step->target].flags & STEP_MOVED))
        put_word(out, 0);
    else
        put_link(out, step->at + step->bytes + instruction.immediate, 4);
    step->copy_end = here(out);
}

/* Puts the function's own tap, if it wants that. Returns whether its call needs a further hook. */
static bool put_own_tap(struct output *out, uint32_t original, enum hook_kind kind)
{
    unsigned wants = out->steps->wants;
    bool has_tap =
        wants & (kind == HOOK_RESULT ? WANTS_RESULT : WANTS_ARGUMENTS) &&
        put_tap(out, original, kind, out->entry, wants & WANTS_CALLS ? TAP_WITH_CALL : 0);
    return !has_tap && wants & WANTS_CALLS;
}

static void put_exit(struct output *out, uint32_t original)
{
    if (put_own_tap(out, original, HOOK_RESULT))
        put_hook_with_number(out, original, HOOK_EXIT, 0);
}

/* A diverted function is over when its hook returns, so its exit lies just before its entry. */
static void put_entry(struct output *out, struct step *step)
{
    unsigned wants = out->steps->wants;
    uint32_t exit = here(out);
    if (wants & WANTS_DIVERSION) {
        put_exit(out, step->at);
        put_origin(out, step->at, ORIGIN_OF_GLUE);
        PUT(out, RETURN);
    }
    while (here(out) % ENTRY_ALIGNMENT && !out->plan->trampolines.failed)
        PUT(out, 0xcc);
    step->gate_copy = here(out);
    if (put_own_tap(out, step->at, HOOK_ARGUMENTS))
        put_hook_with_offset(out, step->at, HOOK_ENTER, out->entry);
    if (wants & WANTS_DIVERSION) {
        put_tap(out, step->at, HOOK_DIVERTED, out->entry, 0);
        put_origin(out, step->at, ORIGIN_OF_GLUE);
        PUT(out, SHORT_JUMP, (uint8_t)(exit - here(out) - 2));
    }
}

static void put_step(struct output *out, struct step *step)
{
    step->gate_copy = here(out);
    if (step->flags & STEP_ENTERS && out->steps->spares_prologue)
        put_late_entry(out, step->at, sizeof(uint64_t));
    else if (step->flags & STEP_ENTERS)
        put_entry(out, step);
    if (step->flags & STEP_CLOSES && step->kind != KIND_CALL)
        put_return_hooks(out, step->at, HOOK_RETURNED, step);
    step->copy = here(out);
    if (step->flags & STEP_CHECKS_CALL)
        put_call_checks(out, step);
    if (step->flags & STEP_EXITS)
        put_exit(out, step->at);
    put_origin(out, step->at, ORIGIN_OF_COPY);

    struct x86_instruction instruction;
    if (step->kind == KIND_CALL)
        put_jump_back(out, step->at);
    else if (step->kind == KIND_JUMP || step->kind == KIND_BRANCH || step->stub)
        put_branch(out, step);
    else if (step->bytes <= 4 && step->kind != KIND_PADDING) /* too short for a distance */
        buffer_put(&out->plan->trampolines, out->code + step->at, step->bytes);
    else if (step->kind != KIND_PADDING &&
             survey_decode(out->steps->survey, step->at, &instruction))
        put_copy(out, step, &instruction, 0);
    if (step->kind < KIND_JUMP && !(step[1].flags & STEP_MOVED)) {
        put_origin(out, step[1].at, ORIGIN_OF_GLUE);
        put_jump_back(out, step[1].at);
    }
}

/* The patch is `lead_bytes` of `lead`, and then the distance to a place in the trampolines. */
static void patch(struct output *out, uint32_t at, const uint8_t *lead, uint32_t lead_bytes,
                  uint32_t copy)
{
    struct plan_patch new = {at, (uint8_t)(lead_bytes + 4), .leads_out = true};
    memcpy(new.code, lead, lead_bytes);
    fixed_store(new.code + lead_bytes, copy - at - new.bytes, 4);
    for (uint32_t i = lead_bytes; i < new.bytes; i++)
        new.covered |= (uint8_t)(steps_may_break_at(out->steps, at + i) << i);
    buffer_put(&out->plan->patches, &new, sizeof new);
}

static void patch_jump(struct output *out, uint32_t at, unsigned prefix_bytes, uint32_t copy)
{
    uint8_t jump[LONGEST_PATCH_BYTES];
    memset(jump, SEGMENT_PREFIX, sizeof jump);
    jump[prefix_bytes] = JUMP;
    patch(out, at, jump, 1 + prefix_bytes, copy);
}

static void patch_gate(struct output *out, const struct step *gate)
{
    uint32_t at = gate->at;
    if (gate->gate_bytes >= LONG_JUMP_BYTES) {
        patch_jump(out, at, gate->gate_bytes - LONG_JUMP_BYTES, gate->gate_copy);
        return;
    }
    if (gate->has_stray_island)
        buffer_put(&out->plan->strays, &(struct plan_stray){gate->island, gate->at},
                   sizeof(struct plan_stray));
    patch_jump(out, gate->island, out->steps->survey->input->marks_jumps, gate->gate_copy);
    struct plan_patch jump = {at, gate->gate_bytes, .code = {SEGMENT_PREFIX, SEGMENT_PREFIX}};
    jump.code[jump.bytes - 2] = SHORT_JUMP;
    jump.code[jump.bytes - 1] = (uint8_t)(gate->island - at - gate->gate_bytes);
    buffer_put(&out->plan->patches, &jump, sizeof jump);
}

/* A call through an import becomes a direct one of the same length. */
static void redirect(struct output *out, const struct step *step, uint32_t copy)
{
    static const uint8_t call[] = {ADDRESS_PREFIX, CALL};
    uint32_t end = step->at + step->bytes;
    uint32_t lead_bytes = step->kind == KIND_CALL && out->code[end - 5] != CALL ? sizeof call : 0;
    patch(out, end - 4 - lead_bytes, call, lead_bytes, copy);
}

static void connect(struct output *out, const struct step *step, bool may_jump_to_labels)
{
    uint32_t target = new_target(out, step);
    bool is_kept_jump = out->steps->survey->input->marks_jumps && step->kind == KIND_JUMP &&
                        step->flags & STEP_IS_INNER;
    if (step->gate_bytes)
        patch_gate(out, step);
    if (target && step->copy_end && !out->plan->trampolines.failed)
        fixed_store(out->plan->trampolines.data + step->copy_end - 4, target - step->copy_end, 4);
    else if (target && !step_is_short_branch(step) && !is_kept_jump &&
             (step->kind == KIND_CALL || !(step->flags & STEP_FIXED)))
        redirect(out, step, target);

    if (out->steps->wants & WANTS_CALLS && (step->flags & STEP_ENTERS || step->late_entry_bytes))
        plan_watch(out->plan, out->steps->part->start);
    else if (step->flags & STEP_CLOSES)
        plan_watch(out->plan, return_address_before(step));
    else if (may_jump_to_labels && step->flags & STEP_PINNED && step > out->steps->first &&
             step[-1].kind != KIND_CALL)
        plan_watch(out->plan, step->at);
}

void trampolines_add(struct plan *plan, struct steps *steps, uint32_t entry)
{
    struct output out = {plan, steps, steps->survey->input->code.data, entry};
    bool may_jump_to_labels = false;
    for (struct step *step = steps->first; step < steps->end; step++) {
        if (has_stub(step))
            put_stub(&out, step, entry);
        may_jump_to_labels |= step->flags & STEP_IS_TAIL && step->is_indirect;
    }
    for (struct step *step = steps->first; step < steps->end; step++)
        if (step->flags & STEP_MOVED)
            put_step(&out, step);
    for (const struct step *step = steps->first; step < steps->end; step++)
        if (step->flags & ~STEP_FOLLOWS)
            connect(&out, step, may_jump_to_labels);
}
