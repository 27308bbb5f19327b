#include "tools/ctl/sampling/linux/walk/java_step.h"

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/code/x86_instruction.h"

/* The numbers that DWARF gives to the registers, in the order of the instruction set. */
static const uint8_t DWARF_NUMBERS[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

static bool read_word(void *walk, uint64_t address, uint64_t *word)
{
    return walk_read_word(walk, address, word);
}

static void note_witness(struct walk *walk, uint64_t slot)
{
    if (span_fixed(walk->copy, slot - walk->copy_start, 8) == walk->registers.pc)
        walk->witness = slot;
}

bool step_in_java(struct walk *walk)
{
    struct registers *registers = &walk->registers;
    struct hotspot_registers own = {.pc = registers->pc, .is_interrupted = walk->is_interrupted};
    for (unsigned i = 0; i < COUNT_OF(DWARF_NUMBERS); i++) {
        own.values[i] = registers->values[DWARF_NUMBERS[i]];
        own.known |= (uint16_t)(registers_have(registers, DWARF_NUMBERS[i]) << i);
    }
    struct hotspot_registers caller = own;
    if (!java_walker_step(&walk->space->java, &caller, (struct hotspot_stack){read_word, walk},
                          &walk->frames)) {
        walk->lacks_register = !(own.known >> X86_RBP & 1);
        return false;
    }
    *registers = (struct registers){.machine = registers->machine, .pc = caller.pc};
    for (unsigned i = 0; i < COUNT_OF(DWARF_NUMBERS); i++)
        if (caller.known >> i & 1)
            registers_set(registers, DWARF_NUMBERS[i], caller.values[i]);
    walk->is_interrupted = false;
    note_witness(walk, own.values[X86_RBP] + 8);
    note_witness(walk, caller.values[X86_RSP] - 8);
    return true;
}
