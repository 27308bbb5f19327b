#include "tools/ctl/sampling/linux/walk/guessed_step.h"

enum {
    SMALL_FUNCTION_BYTES = 1 << 10,
    MOST_FRAME_BYTES = 8 << 20,
    MOST_SEARCHED_BYTES = 256 << 10,
};

static void return_to(struct walk *walk, uint64_t address, uint64_t sp)
{
    walk->registers.pc = address;
    registers_set(&walk->registers, walk->registers.machine->sp, sp);
    walk->is_interrupted = false;
}

/* A function without a frame has its return address where the call left it. Unless that is sure,
 * the address may be a stale one, so its call must lead to just before the pc. */
static bool step_without_frame(struct walk *walk, unsigned words, bool is_sure)
{
    const struct registers *registers = &walk->registers;
    const struct machine *machine = registers->machine;
    uint64_t sp = walk_sp(walk), address, target;
    if (machine->link == NO_REGISTER) {
        sp += (words + 1) * (uint64_t)machine->word_bytes;
        if (!walk_read_word(walk, sp - machine->word_bytes, &address))
            return false;
    } else if (registers_have(registers, machine->link)) {
        address = registers->values[machine->link] & machine->address_mask;
    } else {
        walk->lacks_register = true;
        return false;
    }
    if (!walk_is_return_address(walk, address, &target) ||
        (!is_sure && registers->pc - target >= SMALL_FUNCTION_BYTES))
        return false;
    return_to(walk, address, sp);
    return true;
}

static bool step_by_frame_pointer(struct walk *walk)
{
    const struct machine *machine = walk->registers.machine;
    if (!registers_have(&walk->registers, machine->fp)) {
        walk->lacks_register = true;
        return false;
    }
    uint64_t fp = walk->registers.values[machine->fp], outer_fp, address;
    if (fp - walk_sp(walk) > MOST_FRAME_BYTES || !walk_read_word(walk, fp, &outer_fp) ||
        !walk_read_word(walk, fp + machine->word_bytes, &address))
        return false;
    address &= machine->address_mask;
    if (!process_space_find(walk->space, address) ||
        !walk_is_return_address(walk, address, &(uint64_t){0}))
        return false;
    registers_set(&walk->registers, machine->fp, outer_fp);
    return_to(walk, address, fp + 2 * (uint64_t)machine->word_bytes);
    return true;
}

bool step_by_guess(struct walk *walk)
{
    struct code_nearby code;
    if (!walk->is_interrupted)
        return step_by_frame_pointer(walk);
    int words =
        walk_read_code(walk, walk->registers.pc, &code) ? machine_frameless_words(&code) : -1;
    return step_without_frame(walk, words < 0 ? 0 : (unsigned)words, words >= 0) ||
           step_by_frame_pointer(walk);
}

bool step_by_instructions(struct walk *walk, struct code_file *file, uint64_t offset)
{
    struct registers *registers = &walk->registers;
    const struct machine *machine = registers->machine;
    if (machine->link != NO_REGISTER)
        return false;
    struct x86_frame frame = code_file_frame(file, offset, !walk->is_interrupted);
    unsigned base = frame.base == X86_FRAME_FROM_FP ? machine->fp : machine->sp;
    if (!frame.base || !registers_have(registers, base))
        return false;
    uint64_t slot = registers->values[base] + (uint64_t)frame.return_at, address;
    uint64_t fp = registers->values[machine->fp], fp_slot = slot + (uint64_t)frame.saved_fp_at;
    if (slot < walk_sp(walk) || !walk_read_word(walk, slot, &address) ||
        !process_space_find(walk->space, address) ||
        !walk_is_return_address(walk, address, &(uint64_t){0}))
        return false;
    bool has_fp = frame.saved_fp_at == X86_FP_UNCHANGED
                      ? registers_have(registers, machine->fp)
                      : frame.saved_fp_at != X86_FP_LOST && walk_read_word(walk, fp_slot, &fp);
    registers->known = 0;
    if (has_fp)
        registers_set(registers, machine->fp, fp);
    return_to(walk, address, slot + machine->word_bytes);
    return true;
}

bool step_out_of_signal(struct walk *walk)
{
    struct code_nearby code;
    uint8_t frame[SIGNAL_FRAME_BYTES];
    if (!walk_read_code(walk, walk->registers.pc, &code) || !machine_returns_from_signal(&code) ||
        !walk_read(walk, walk_sp(walk), frame, sizeof frame))
        return false;
    machine_read_signal_frame(&code, (struct span){frame, sizeof frame}, &walk->registers);
    walk->is_interrupted = true;
    return true;
}

static bool may_call(const struct walk *walk, uint64_t target, uint64_t function)
{
    struct code_nearby code;
    return !target || target == function ||
           (walk_read_code(walk, target, &code) && machine_is_stub(&code));
}

/* The prologue gives the frame's size, unless the function has aligned its stack or taken more of
 * it. Then the return address is the first one above whose call may have led to the function. */
bool recover_frame_pointer(struct walk *walk)
{
    const struct machine *machine = walk->registers.machine;
    uint64_t place = walk->registers.pc - !walk->is_interrupted, start, least_bytes;
    const struct mapping *mapping = process_space_known(walk->space, place);
    if (registers_have(&walk->registers, machine->fp) || !mapping || !mapping->file ||
        !code_file_function(mapping->file, place - mapping->bias, &start) ||
        !machine_least_frame_bytes(machine, code_file_bytes(mapping->file, start), &least_bytes))
        return false;
    for (uint64_t more = 0, address, target; more < MOST_SEARCHED_BYTES;
         more += machine->word_bytes) {
        uint64_t fp = walk_sp(walk) + least_bytes + more;
        if (!walk_read_word(walk, fp + machine->word_bytes, &address))
            break;
        if (walk_is_return_address(walk, address, &target) &&
            (!more || may_call(walk, target, start + mapping->bias))) {
            registers_set(&walk->registers, machine->fp, fp);
            return true;
        }
    }
    return false;
}
