#include "core/hooking/gates.h"

#include <string.h>

enum {
    ROUNDS = 64,
    WIDENINGS = 4,
    HOOKS_OF_FUNCTION = STEP_ENTERS | STEP_EXITS | STEP_IS_TAIL,
    HOOKS = HOOKS_OF_FUNCTION | STEP_CLOSES | STEP_CHECKS_CALL,
};

/* A short branch reaches 128 bytes, and its own gate may need more. */
static const uint32_t widening_bytes[WIDENINGS] = {12, 40, 140, 400};

unsigned gate_prefix_bytes(const struct steps *steps, const struct step *gate)
{
    return steps->survey->input->marks_jumps && !(gate->flags & HOOKS_OF_FUNCTION);
}

static bool is_moved(const struct step *step)
{
    return step->flags & STEP_MOVED;
}

static bool is_reached_from_afar(const struct step *step)
{
    return step->flags & (STEP_PINNED | STEP_SHORT_TARGET);
}

static bool is_gate(const struct step *step)
{
    return is_moved(step) &&
           (is_reached_from_afar(step) || (step->flags & STEP_FOLLOWS && !is_moved(step - 1)));
}

static bool may_move(const struct step *step)
{
    return !(step->flags & (STEP_FIXED | STEP_FREE | STEP_KEPT));
}

/* The bytes that a gate may take reach up to this step. */
static struct step *end_of_room(struct step *gate)
{
    struct step *end = gate;
    while (end->flags & STEP_FREE ||
           (is_moved(end) && end->kind != KIND_CALL && (end == gate || !is_gate(end))))
        end++;
    return end;
}

static uint32_t room_of(const struct steps *steps, struct step *gate)
{
    const struct step *end = end_of_room(gate);
    uint32_t start = step_start(steps, gate) + gate_prefix_bytes(steps, gate);
    return gate->kind == KIND_CALL || step_start(steps, end) < start
               ? 0
               : step_start(steps, end) - start;
}

static void mark_short_targets(struct steps *steps)
{
    for (struct step *step = steps->first; step < steps->end; step++) {
        step->flags &= (uint16_t)~STEP_SHORT_TARGET;
        step->gate_bytes = 0;
    }
    for (const struct step *step = steps->first; step < steps->end; step++)
        if (step->flags & STEP_IS_INNER && !is_moved(step) &&
            (step_is_short_branch(step) || step->flags & STEP_FIXED))
            steps->first[step->target].flags |= STEP_SHORT_TARGET;
}

/* Moves neighbours that run together with the gate's steps, which costs no further jump. Returns
 * the gate that then serves, or NULL if an earlier one does. */
static struct step *grow(const struct steps *steps, struct step *gate, bool *has_changed)
{
    while (room_of(steps, gate) < LONG_JUMP_BYTES) {
        struct step *next = end_of_room(gate);
        if (next->flags & STEP_FOLLOWS && may_move(next) && !is_reached_from_afar(next)) {
            next->flags |= STEP_MOVED;
        } else if (!is_reached_from_afar(gate) && may_move(gate - 1)) {
            (--gate)->flags |= STEP_MOVED;
        } else {
            break;
        }
        *has_changed = true;
        if (!is_gate(gate))
            return NULL;
    }
    return gate;
}

static void widen(struct steps *steps, struct step *centre)
{
    uint32_t bytes = widening_bytes[centre->widenings++];
    struct step *step = centre;
    while (step > steps->first && centre->at - step[-1].at <= bytes)
        step--;
    for (; step < steps->end && step->at <= centre->at + bytes; step++) {
        step->flags &= (uint16_t)~STEP_KEPT;
        step->flags |= may_move(step) ? STEP_MOVED : 0;
    }
}

/* Leaves a byte of `spare` set for each byte of the part that no thread will run. */
static void find_spare_bytes(struct steps *steps, uint8_t *spare)
{
    uint32_t start = steps->part->start;
    for (const struct step *step = steps->first; step < steps->end; step++)
        memset(spare + step->at - start,
               step->flags & STEP_FREE || (is_moved(step) && step->kind != KIND_CALL), step->bytes);
    for (const struct step *step = steps->first; step < steps->end; step++)
        memset(spare + step_start(steps, step) - start, false,
               step->gate_bytes + step->shift_bytes);
}

/* A signal may find a thread on the island, so the unwind tables must say the same there. */
static bool find_island(const struct steps *steps, struct step *gate, uint8_t *spare)
{
    const struct plan_input *input = steps->survey->input;
    uint32_t start = steps->part->start, from = step_start(steps, gate) + gate->gate_bytes - start;
    uint32_t bytes = LONG_JUMP_BYTES + input->marks_jumps, found_bytes = 0;
    uint32_t end = steps->end->at - start;
    end = from + INT8_MAX + bytes < end ? from + INT8_MAX + bytes : end;
    uint64_t frame = FRAME_UNKNOWN;
    for (uint32_t at = from > 128 ? from - 128 : 0; at < end; at++) {
        found_bytes = spare[at] ? found_bytes + 1 : 0;
        uint32_t island = at + 1 - bytes;
        if (found_bytes < bytes || island >= steps->part->bytes)
            continue;
        frame = frame ? frame : input->frame_at(input->context, input->address + gate->at);
        if (input->frame_at(input->context, input->address + start + island) == frame) {
            memset(spare + island, false, bytes);
            gate->island = start + island;
            return true;
        }
        found_bytes = 0;
    }
    return false;
}

static void leave_in_place(struct steps *steps, struct step *step)
{
    if (step->flags & STEP_CLOSES && step->kind != KIND_CALL) {
        step[step[-1].kind == KIND_CALL ? -1 : -2].flags &= (uint16_t)~STEP_IS_CLOSED;
        step->flags &= (uint16_t)~STEP_CLOSES;
    }
    steps->misses_library_call |= (step->flags & STEP_CHECKS_CALL) != 0;
    step->flags = (step->flags & (uint16_t) ~(STEP_CHECKS_CALL | STEP_MOVED)) | STEP_KEPT;
    step->shift_bytes = 0;
}

/* A shifted call needs the steps on both its sides to be moved. */
static void unshift(struct steps *steps, struct step *call)
{
    if (call->kind == KIND_CALL && call->shift_bytes)
        leave_in_place(steps, call);
}

static bool shift_call_before(struct steps *steps, struct step *gate)
{
    struct step *call = gate - 1;
    uint32_t missing_bytes = LONG_JUMP_BYTES - room_of(steps, gate);
    if (!steps->survey->input->may_shift_calls || gate == steps->first || call->kind != KIND_CALL ||
        call->bytes != LONG_JUMP_BYTES || call->is_indirect || call->shift_bytes ||
        call->flags & (STEP_KEPT | STEP_PINNED | STEP_SHORT_TARGET) ||
        gate->flags & STEP_SHORT_TARGET || steps->survey->marks[gate->at] & MARK_PINNED ||
        missing_bytes >= LONG_JUMP_BYTES)
        return false;
    call->shift_bytes = (uint8_t)missing_bytes;
    call->flags |= STEP_MOVED;
    return true;
}

/* Deals with a gate that has no room. */
static enum refusal make_way(struct steps *steps, struct step *gate)
{
    struct step *end = end_of_room(gate), *hooked = NULL;
    for (struct step *step = gate; step < end + (end == gate || (is_moved(end) && !is_gate(end)));
         step++)
        if (step->flags & HOOKS && (!hooked || step->flags & HOOKS_OF_FUNCTION))
            hooked = step;
    if (hooked && hooked->widenings < WIDENINGS) {
        widen(steps, hooked);
    } else if (hooked && shift_call_before(steps, gate)) {
        return NOT_REFUSED;
    } else if (end->shift_bytes) {
        unshift(steps, end);
    } else if (gate->flags & HOOKS_OF_FUNCTION) {
        return gate->flags & STEP_ENTERS ? REFUSED_ENTRY : REFUSED_EXIT;
    } else {
        leave_in_place(steps, gate);
        if (gate > steps->first)
            unshift(steps, gate - 1);
    }
    return NOT_REFUSED;
}

/* A loop back to the first instruction must not pass the hook of the entry. And a branch that stays
 * would miss a gate that has gone back with a call. */
static bool is_usable(const struct steps *steps, const struct step *gate)
{
    return !(gate->flags & STEP_SHORT_TARGET) ||
           (!(gate->flags & STEP_ENTERS) && step_start(steps, gate) == gate->at);
}

/* Returns whether every gate has room for a long jump. Growing never takes room from an earlier
 * gate, but may give it more, so the answer "no" holds only if nothing has changed. */
static bool size_gates(struct steps *steps, bool *has_changed)
{
    mark_short_targets(steps);
    bool are_long = true;
    for (struct step *step = steps->first; step < steps->end; step++) {
        struct step *gate = is_gate(step) ? grow(steps, step, has_changed) : NULL;
        if (!gate)
            continue;
        uint32_t room = is_usable(steps, gate) ? room_of(steps, gate) : 0;
        are_long &= room >= LONG_JUMP_BYTES;
        if (room >= SHORT_JUMP_BYTES)
            gate->gate_bytes =
                (uint8_t)((room >= LONG_JUMP_BYTES ? LONG_JUMP_BYTES : SHORT_JUMP_BYTES) +
                          gate_prefix_bytes(steps, gate));
    }
    return are_long;
}

/* Clears gate_bytes for the short gates that find no island. Returns whether all do. */
static bool place_islands(struct steps *steps, uint8_t *spare)
{
    find_spare_bytes(steps, spare);
    bool are_placed = true;
    for (struct step *step = steps->first; step < steps->end; step++) {
        if (!is_gate(step) || step->gate_bytes >= LONG_JUMP_BYTES)
            continue;
        if (!step->gate_bytes || !find_island(steps, step, spare)) {
            step->gate_bytes = 0;
            step->island = UINT32_MAX;
            are_placed = false;
        }
    }
    return are_placed;
}

enum refusal gates_place(struct steps *steps)
{
    uint8_t *spare = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        for (bool has_changed = true; has_changed;) {
            has_changed = false;
            if (size_gates(steps, &has_changed))
                return NOT_REFUSED;
        }
        spare = spare ? spare : buffer_reserve(&steps->spare, steps->end->at - steps->part->start);
        if (!spare)
            return REFUSED_TOO_MANY;
        if (place_islands(steps, spare))
            return NOT_REFUSED;
        for (struct step *step = steps->first; step < steps->end; step++) {
            if (step->island != UINT32_MAX)
                continue;
            step->island = 0;
            enum refusal refusal = is_gate(step) ? make_way(steps, step) : NOT_REFUSED;
            if (refusal)
                return refusal;
        }
    }
    return REFUSED_EXIT;
}
