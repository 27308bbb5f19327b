#include "core/hooking/gates.h"

#include <string.h>

#include "core/base/arithmetic.h"
#include "core/hooking/hops.h"

enum {
    ROUNDS = 64,
    WIDENINGS = 4,
    STRICT_WIDENINGS = 2,
    HOOKS_OF_FUNCTION = STEP_ENTERS | STEP_EXITS | STEP_IS_TAIL,
    HOOKS = HOOKS_OF_FUNCTION | STEP_CLOSES | STEP_CHECKS_CALL,
};

/* A short branch reaches 128 bytes, and its own gate may need more. */
static const uint32_t widening_bytes[WIDENINGS] = {12, 40, 140, 400};

static unsigned gate_prefix_bytes(const struct steps *steps, const struct step *gate)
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

static uint32_t room_of(struct step *gate)
{
    return end_of_room(gate)->at - gate->at;
}

/* Hops see to a long jump's other bytes. */
static bool is_safe_end(const struct steps *steps, uint32_t end, uint32_t jump_bytes)
{
    return (jump_bytes == LONG_JUMP_BYTES && steps->survey->input->has_room_below) ||
           !steps_may_break_at(steps, end - 1);
}

/* What a jump's last byte may lie on. A `ret` hardly ever begins a line of the source. */
enum risk { ON_NOTHING, ON_RETURN, ON_ANYTHING };

/* The length of a jump at a gate, with as many prefixes as that takes, or 0. A breakpoint on a
 * prefix does no harm, since the rest is the same jump. */
static uint32_t fit(const struct steps *steps, struct step *gate, uint32_t jump_bytes,
                    enum risk risk)
{
    uint64_t most = least(room_of(gate), jump_bytes == LONG_JUMP_BYTES ? LONGEST_PATCH_BYTES
                                                                       : LONG_JUMP_BYTES - 1);
    for (uint32_t bytes = jump_bytes + gate_prefix_bytes(steps, gate); bytes <= most; bytes++) {
        uint8_t kind = steps->survey->marks[gate->at + bytes - 1] & MARK_KIND;
        if (risk >= (kind == KIND_RETURN ? ON_RETURN : ON_ANYTHING) ||
            is_safe_end(steps, gate->at + bytes, jump_bytes))
            return bytes;
    }
    return 0;
}

/* A short jump can still be made safe by the place of its island. */
static uint32_t best_fit(const struct steps *steps, struct step *gate)
{
    uint32_t bytes = fit(steps, gate, LONG_JUMP_BYTES, ON_NOTHING);
    for (enum risk risk = ON_RETURN; !bytes && !steps->is_strict && risk <= ON_ANYTHING; risk++)
        bytes = fit(steps, gate, LONG_JUMP_BYTES, risk);
    for (enum risk risk = ON_NOTHING; !bytes && risk <= ON_ANYTHING; risk++)
        bytes = fit(steps, gate, SHORT_JUMP_BYTES, risk);
    return bytes;
}

/* Windows would take a long jump for an epilogue if it led out of its function. */
static void mark_short_targets(struct steps *steps)
{
    bool keeps_jumps = steps->survey->input->marks_jumps;
    for (struct step *step = steps->first; step < steps->end; step++) {
        step->flags &= (uint16_t)~STEP_SHORT_TARGET;
        step->gate_bytes = 0;
    }
    for (const struct step *step = steps->first; step < steps->end; step++)
        if (step->flags & STEP_IS_INNER && !is_moved(step) &&
            (step_is_short_branch(step) || step->flags & STEP_FIXED ||
             (keeps_jumps && step->kind == KIND_JUMP)))
            steps->first[step->target].flags |= STEP_SHORT_TARGET;
}

/* Moves neighbours that run together with the gate's steps, which costs no further jump. Returns
 * the gate that then serves, or NULL if an earlier one does. */
static struct step *grow(const struct steps *steps, struct step *gate, bool *has_changed)
{
    while (!fit(steps, gate, LONG_JUMP_BYTES, ON_NOTHING)) {
        struct step *next = end_of_room(gate);
        if (next->flags & STEP_FOLLOWS && may_move(next) && !is_reached_from_afar(next) &&
            room_of(gate) < LONGEST_PATCH_BYTES) {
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

static void move_between(struct steps *steps, struct step *step, uint32_t low, uint32_t high)
{
    while (step > steps->first && step[-1].at >= low)
        step--;
    for (; step < steps->end && step->at <= high; step++) {
        step->flags &= (uint16_t)~STEP_KEPT;
        step->flags |= step->at >= low && may_move(step) ? STEP_MOVED : 0;
    }
}

static void widen(struct steps *steps, struct step *centre)
{
    uint32_t bytes = widening_bytes[centre->widenings++];
    move_between(steps, centre, (uint32_t)less(centre->at, bytes), centre->at + bytes);
}

void gates_make_room_near(struct steps *steps, uint32_t offset)
{
    move_between(steps, steps->first, (uint32_t)less(offset, SHORT_REACH_BYTES),
                 offset + SHORT_REACH_BYTES);
}

/* The bytes that are looked at for islands reach so far beyond both ends of the part. */
static int64_t window_start(const struct steps *steps)
{
    return (int64_t)steps->part->start - SHORT_REACH_BYTES;
}

static size_t window_bytes(const struct steps *steps)
{
    return steps->end->at - steps->part->start + 2 * (size_t)SHORT_REACH_BYTES;
}

static uint8_t *donated_byte(const struct steps *steps, int64_t offset)
{
    return survey_holds(steps->survey, offset) ? steps->donated.data + offset / 8 : NULL;
}

/* Returns a byte for each of the window, which is set if no thread will run that one. */
static uint8_t *find_spare_bytes(struct steps *steps, bool may_borrow)
{
    uint8_t *spare = buffer_reserve(&steps->spare, window_bytes(steps));
    if (!spare)
        return NULL;
    int64_t start = window_start(steps);
    memset(spare, false, window_bytes(steps));
    for (int64_t at = start; may_borrow && at - start < (int64_t)window_bytes(steps); at++)
        spare[at - start] = donated_byte(steps, at) && *donated_byte(steps, at) >> at % 8 & 1;
    for (const struct step *step = steps->first; step < steps->end; step++)
        if (step->flags & STEP_FREE || (is_moved(step) && step->kind != KIND_CALL))
            memset(spare + step->at - start, true, step->bytes);
    for (const struct step *step = steps->first; step < steps->end; step++)
        if (step->gate_bytes)
            memset(spare + step->at - start, false, step->gate_bytes);
    return spare;
}

static uint32_t island_bytes(const struct steps *steps)
{
    return LONG_JUMP_BYTES + steps->survey->input->marks_jumps;
}

void gates_donate(struct steps *steps)
{
    uint8_t *spare = find_spare_bytes(steps, true);
    int64_t start = window_start(steps);
    for (const struct step *step = steps->first; spare && step < steps->end; step++)
        if (step->gate_bytes && step->gate_bytes < LONG_JUMP_BYTES)
            memset(spare + step->island - start, false, island_bytes(steps));
    for (int64_t at = start; spare && at - start < (int64_t)window_bytes(steps); at++) {
        uint8_t *bits = donated_byte(steps, at);
        if (bits)
            *bits = (uint8_t)((*bits & ~(1 << at % 8)) | spare[at - start] << at % 8);
    }
}

/* If the short jump's own distance lies on an instruction's start, it has to be a breakpoint.
 * Otherwise there is a choice, and no breakpoint need be met on the way of another gate. */
static bool is_safe_island(const struct steps *steps, const struct step *gate, uint32_t island)
{
    uint32_t from = gate->at + gate->gate_bytes;
    return is_safe_end(steps, island + island_bytes(steps), LONG_JUMP_BYTES) &&
           (is_safe_end(steps, from, SHORT_JUMP_BYTES) ? !steps_may_break_at(steps, island)
                                                       : (uint8_t)(island - from) == BREAKPOINT);
}

/* A signal may find a thread on the island, so the unwind tables should say the same there. */
static bool find_island(const struct steps *steps, struct step *gate, uint8_t *spare,
                        bool may_stray, bool must_be_safe)
{
    const struct plan_input *input = steps->survey->input;
    int64_t start = window_start(steps), from = gate->at + gate->gate_bytes;
    uint32_t bytes = island_bytes(steps), found_bytes = 0;
    uint64_t frame = FRAME_UNKNOWN;
    for (int64_t at = from + INT8_MIN;
         at < from + INT8_MAX + bytes && at - start < (int64_t)window_bytes(steps); at++) {
        found_bytes = spare[at - start] ? found_bytes + 1 : 0;
        uint32_t island = (uint32_t)(at + 1 - bytes);
        if (found_bytes < bytes ||
            (!may_stray && island - steps->part->start >= steps->part->bytes) ||
            (must_be_safe && !is_safe_island(steps, gate, island)))
            continue;
        frame = frame ? frame : input->frame_at(input->context, input->address + gate->at);
        if (may_stray || input->frame_at(input->context, input->address + island) == frame) {
            memset(spare + island - start, false, bytes);
            gate->island = island;
            gate->has_stray_island = may_stray;
            return true;
        }
        found_bytes = 0;
    }
    return false;
}

static bool choose_island(const struct steps *steps, struct step *gate, uint8_t *spare,
                          bool may_stray)
{
    for (int must_be_safe = true; must_be_safe >= steps->is_strict; must_be_safe--)
        if (find_island(steps, gate, spare, false, must_be_safe) ||
            (may_stray && find_island(steps, gate, spare, true, must_be_safe)))
            return true;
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
}

/* The step for whose hook the gate is there, or NULL. */
static struct step *hooked_step_of(struct step *gate)
{
    struct step *end = end_of_room(gate), *hooked = NULL;
    end += end == gate || (is_moved(end) && !is_gate(end));
    for (struct step *step = gate; step < end; step++)
        if (step->flags & HOOKS && (!hooked || step->flags & HOOKS_OF_FUNCTION))
            hooked = step;
    return hooked;
}

/* Deals with a gate that has no room. */
static enum refusal make_way(struct steps *steps, struct step *gate)
{
    struct step *hooked = hooked_step_of(gate);
    if (hooked && hooked->widenings < (steps->is_strict ? STRICT_WIDENINGS : WIDENINGS))
        widen(steps, hooked);
    else if (gate->flags & HOOKS_OF_FUNCTION || (hooked && steps->is_strict))
        return gate->flags & STEP_ENTERS ? REFUSED_ENTRY : REFUSED_EXIT;
    else
        leave_in_place(steps, gate);
    return NOT_REFUSED;
}

/* A loop back to the first instruction must not pass the hook of the entry. */
static bool is_usable(const struct step *gate)
{
    return !(gate->flags & STEP_ENTERS && gate->flags & STEP_SHORT_TARGET);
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
        gate->gate_bytes = (uint8_t)(is_usable(gate) ? best_fit(steps, gate) : 0);
        are_long &= gate->gate_bytes >= LONG_JUMP_BYTES;
    }
    return are_long;
}

/* Clears gate_bytes for the short gates that find no island, and returns whether all do. Those with
 * the function's own hooks come first. */
static bool place_islands(struct steps *steps, uint8_t *spare, bool may_borrow)
{
    bool are_placed = true;
    for (int turn = 0; turn < 2; turn++) {
        for (struct step *step = steps->first; step < steps->end; step++) {
            if (!is_gate(step) || step->gate_bytes >= LONG_JUMP_BYTES)
                continue;
            const struct step *hooked = hooked_step_of(step);
            bool may_stray =
                may_borrow || (steps->is_strict && hooked && hooked->widenings == STRICT_WIDENINGS);
            if ((hooked && hooked->flags & HOOKS_OF_FUNCTION) != (turn == 0) ||
                (step->gate_bytes && choose_island(steps, step, spare, may_stray)))
                continue;
            step->gate_bytes = 0;
            step->island = UINT32_MAX;
            are_placed = false;
        }
    }
    return are_placed;
}

enum refusal gates_place(struct steps *steps, bool may_borrow)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (bool has_changed = true; has_changed;) {
            has_changed = false;
            if (size_gates(steps, &has_changed))
                return NOT_REFUSED;
        }
        uint8_t *spare = find_spare_bytes(steps, may_borrow);
        if (!spare)
            return REFUSED_TOO_MANY;
        if (place_islands(steps, spare, may_borrow))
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
