#include "tools/ctl/hotspot/machine.h"

/* A method has at most 65,535 local variables, and as many operands. */
enum { LARGEST_FRAME_BYTES = 2 << 20 };

enum {
    POP_RSP = 0x5c,
    ARITHMETIC = 0x81,
    SHORT_ARITHMETIC = 0x83,
    LOAD_ADDRESS = 0x8d,
    POP_TO_MEMORY = 0x8f,
    PUSH_FLAGS = 0x9c,
    POP_FLAGS = 0x9d,
    LEAVE = 0xc9,
};

static const struct machine_value UNKNOWN = {0, false};

struct machine_value machine_get(const struct machine *machine, unsigned reg)
{
    if (reg >= X86_RIP)
        return UNKNOWN;
    return (struct machine_value){machine->registers.values[reg],
                                  machine->registers.known >> reg & 1};
}

void machine_set(struct machine *machine, unsigned reg, struct machine_value value)
{
    machine->registers.values[reg] = value.number;
    machine->registers.known =
        (uint16_t)((machine->registers.known & ~(1u << reg)) | (unsigned)value.is_known << reg);
}

struct machine_value machine_load(const struct machine *machine, struct machine_value address)
{
    const struct machine_memory *memory = machine->memory;
    struct machine_value value = UNKNOWN;
    if (!address.is_known)
        return value;
    for (size_t i = machine->store_count; i--;)
        if (memory->stores[i].address == address.number)
            return memory->stores[i].value;
    /* Compiled code also uses rbp for pointers into the heap. */
    value.is_known = address.number - memory->stack_start < LARGEST_FRAME_BYTES &&
                     memory->stack.read_word(memory->stack.context, address.number, &value.number);
    return value;
}

static struct machine_value read_place(const struct machine *machine, struct x86_place place)
{
    struct machine_value value = machine_get(machine, place.reg);
    return place.is_memory ? machine_load(machine, machine_plus(value, place.offset)) : value;
}

static bool write_place(struct machine *machine, struct x86_place place, struct machine_value value)
{
    struct machine_value address = machine_plus(machine_get(machine, place.reg), place.offset);
    if (!place.is_memory) {
        machine_set(machine, place.reg, value);
    } else if (address.is_known) {
        if (machine->store_count == MACHINE_MOST_STORES)
            return false;
        machine->memory->stores[machine->store_count++] =
            (struct machine_store){address.number, value};
    }
    return true;
}

static void move_stack(struct machine *machine, int64_t step)
{
    machine->registers.values[X86_RSP] += (uint64_t)step;
}

static bool run_arithmetic(struct machine *machine, const struct x86_instruction *in)
{
    enum { ADD = 0, AND = 4, SUBTRACT = 5 };
    unsigned operation = in->reg & 7;
    if (in->has_memory || (operation != ADD && operation != AND && operation != SUBTRACT))
        return false;
    uint64_t *value = &machine->registers.values[in->rm], operand = (uint64_t)in->immediate;
    *value = operation == AND ? *value & operand : *value + (operation == ADD ? operand : -operand);
    return true;
}

/* Carries out the instructions whose results x86_effect does not tell. Returns false for others. */
static bool run_special(struct machine *machine, const struct x86_instruction *in)
{
    bool is_wide = in->prefixes & X86_WIDE;
    if (in->encoding != X86_LEGACY || in->map != X86_MAP_PLAIN)
        return false;
    switch (in->opcode) {
    case ARITHMETIC:
    case SHORT_ARITHMETIC:
        return is_wide && run_arithmetic(machine, in);
    case LOAD_ADDRESS:
        if (!is_wide || in->base == X86_RIP || in->index != X86_NO_REGISTER)
            return false;
        machine_set(machine, in->reg,
                    machine_plus(machine_get(machine, in->base), in->displacement));
        return true;
    case POP_RSP:
        if (in->rm != X86_RSP)
            return false;
        machine_set(machine, X86_RSP, machine_load(machine, machine_get(machine, X86_RSP)));
        return true;
    case PUSH_FLAGS:
        move_stack(machine, -8);
        return true;
    case POP_FLAGS:
    case POP_TO_MEMORY:
        move_stack(machine, 8);
        return true;
    case LEAVE:
        machine_set(machine, X86_RSP, machine_plus(machine_get(machine, X86_RBP), 8));
        machine_set(machine, X86_RBP, machine_load(machine, machine_get(machine, X86_RBP)));
        return true;
    default:
        return false;
    }
}

static struct machine_value transferred(const struct machine *machine,
                                        const struct x86_instruction *in,
                                        const struct x86_effect *effect)
{
    if (effect->transfer == X86_SET && effect->reference == X86_VALUE)
        return (struct machine_value){effect->address, true};
    if (effect->transfer == X86_COPY && (in->prefixes & X86_WIDE || effect->stack_step))
        return read_place(machine, effect->from);
    return UNKNOWN;
}

bool machine_run(struct machine *machine, const struct x86_instruction *instruction,
                 const struct x86_effect *effect)
{
    /* What a call keeps on both Linux and Windows. */
    enum { KEPT_BY_CALLS = 0xf038, FRAME_REGISTERS = 1 << X86_RSP | 1 << X86_RBP };
    if (run_special(machine, instruction))
        return true;
    struct machine_value value = transferred(machine, instruction, effect);
    /* x86_effect claims more changes than happen for rare instructions and for those on vectors and
     * masks. HotSpot moves its frames only by the usual ones. */
    unsigned kept = effect->flow == X86_CALL ? KEPT_BY_CALLS : ~(unsigned)effect->changed;
    if (effect->changed == UINT16_MAX || instruction->encoding != X86_LEGACY)
        kept |= FRAME_REGISTERS;
    machine->registers.known &= (uint16_t)kept;
    move_stack(machine, effect->stack_step);
    bool writes = effect->transfer != X86_NO_TRANSFER || effect->stored_bytes == 8;
    return !writes || effect->to.reg == X86_NO_REGISTER || write_place(machine, effect->to, value);
}
