#include "tools/ctl/sampling/linux/walk/rule_step.h"

#include <dwarf.h>

enum { MOST_VALUES = 16 };

/* The stack machine of DWARF expressions, with the operations that unwind tables use. */
struct evaluation {
    struct walk *walk;
    uint64_t frame_address;
    uint64_t values[MOST_VALUES];
    size_t count;
    bool is_value; /* the result is the register's value, and not its address */
    bool failed;
};

static void push(struct evaluation *state, uint64_t value)
{
    state->failed |= state->count == MOST_VALUES;
    if (!state->failed)
        state->values[state->count++] = value;
}

static uint64_t pop(struct evaluation *state)
{
    state->failed |= !state->count;
    return state->failed ? 0 : state->values[--state->count];
}

static uint64_t value_of(struct evaluation *state, uint64_t number)
{
    const struct registers *registers = &state->walk->registers;
    if (registers_have(registers, number))
        return registers->values[number];
    state->failed = state->walk->lacks_register = true;
    return 0;
}

static void combine(struct evaluation *state, unsigned operation)
{
    uint64_t right = pop(state), left = pop(state);
    switch (operation) {
    case DW_OP_plus:
        push(state, left + right);
        break;
    case DW_OP_minus:
        push(state, left - right);
        break;
    case DW_OP_mul:
        push(state, left * right);
        break;
    case DW_OP_and:
        push(state, left & right);
        break;
    case DW_OP_shl:
        push(state, left << (right & 63));
        break;
    case DW_OP_ge:
        push(state, (int64_t)left >= (int64_t)right);
        break;
    default:
        state->failed = true;
    }
}

static void apply(struct evaluation *state, const Dwarf_Op *step)
{
    unsigned operation = step->atom;
    uint64_t word;
    if (operation == DW_OP_call_frame_cfa) {
        push(state, state->frame_address);
    } else if (operation == DW_OP_plus_uconst) {
        push(state, pop(state) + step->number);
    } else if (operation == DW_OP_bregx) {
        push(state, value_of(state, step->number) + step->number2);
    } else if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
        push(state, value_of(state, operation - DW_OP_breg0) + step->number);
    } else if (operation == DW_OP_regx) {
        push(state, value_of(state, step->number));
        state->is_value = true;
    } else if (operation == DW_OP_stack_value) {
        state->is_value = true;
    } else if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
        push(state, operation - DW_OP_lit0);
    } else if (operation >= DW_OP_const1u && operation <= DW_OP_consts) {
        push(state, step->number);
    } else if (operation == DW_OP_deref) {
        uint64_t address = pop(state);
        state->failed |= !walk_read_word(state->walk, address, &word);
        push(state, word);
    } else if (operation == DW_OP_drop) {
        pop(state);
    } else {
        combine(state, operation);
    }
}

static bool evaluate(struct walk *walk, struct expression expression, uint64_t frame_address,
                     uint64_t *result, bool *is_value)
{
    struct evaluation state;
    state.walk = walk;
    state.frame_address = frame_address;
    state.count = state.is_value = state.failed = false;
    for (uint32_t i = 0; i < expression.count && !state.failed; i++)
        apply(&state, &expression.steps[i]);
    *result = pop(&state);
    if (walk->registers.machine->word_bytes == 4)
        *result = (uint32_t)*result;
    *is_value = state.is_value;
    return !state.failed;
}

/* Compilers do not note that an epilogue has popped a register. A place just past the top of the
 * stack therefore means that the register has its value again. */
static void restore(struct walk *walk, struct expression saved, uint64_t frame_address,
                    struct registers *caller, uint64_t *place)
{
    enum { POPPED_BYTES = 256 };
    uint64_t value;
    bool is_value;
    bool is_known = evaluate(walk, saved, frame_address, &value, &is_value);
    if (is_known && !is_value) {
        if (walk_sp(walk) - value - 1 < POPPED_BYTES)
            return;
        *place = value;
        is_known = walk_read_word(walk, *place, &value);
    }
    if (is_known)
        registers_set(caller, saved.target, value);
    else
        caller->known &= ~((uint64_t)1 << saved.target);
}

bool step_by_rule(struct walk *walk, const struct unwind_rule *rule)
{
    const struct machine *machine = walk->registers.machine;
    /* On x86 the column of the return address is the pc, which the tables of a PLT read. */
    if (machine->link == NO_REGISTER)
        registers_set(&walk->registers, rule->return_register, walk->registers.pc);
    uint64_t frame_address, witness = 0;
    if (!evaluate(walk, rule->frame_address, 0, &frame_address, &(bool){false}))
        return false;
    struct registers caller = walk->registers;
    registers_set(&caller, machine->sp, frame_address);
    if (machine->link == NO_REGISTER || !walk->is_interrupted)
        caller.known &= ~((uint64_t)1 << rule->return_register);
    for (size_t i = 0; i < rule->saved_count; i++)
        restore(walk, rule->saved[i], frame_address, &caller,
                rule->saved[i].target == rule->return_register ? &witness : &(uint64_t){0});
    if (!registers_have(&caller, rule->return_register) || !registers_have(&caller, machine->sp)) {
        walk->lacks_register |= rule->return_register == machine->link;
        return false;
    }
    caller.pc = caller.values[rule->return_register] & machine->address_mask;
    walk->registers = caller;
    walk->is_interrupted = rule->is_signal;
    if (!walk->is_late)
        walk->witness = witness;
    return true;
}
