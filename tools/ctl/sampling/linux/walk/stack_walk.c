#include "tools/ctl/sampling/linux/walk/stack_walk.h"

#include "tools/ctl/sampling/linux/walk/guessed_step.h"
#include "tools/ctl/sampling/linux/walk/java_step.h"
#include "tools/ctl/sampling/linux/walk/rule_step.h"

/* Only damaged tables or signal frames can lead in a circle. */
enum { MOST_FRAMES = 1 << 20 };

enum step { STEP_TAKEN, STEP_AT_ROOT, STEP_FAILED };

static enum step step_in_file(struct walk *walk, struct code_file *file, uint64_t offset)
{
    const struct unwind_rule *found = code_file_rule(file, offset);
    if (!found)
        return STEP_FAILED;
    struct unwind_rule rule = *found;
    walk_add_frame(walk, rule.frame);
    if (rule.is_root)
        return STEP_AT_ROOT;
    /* On AArch64, the tables of a signal frame restore only some of the registers, if there are
     * any. */
    bool has_tables = rule.frame_address.count;
    if ((!has_tables || rule.is_signal) && step_out_of_signal(walk))
        return STEP_TAKEN;
    struct code_nearby code;
    if (!has_tables && walk_read_code(walk, walk->registers.pc, &code) &&
        machine_starts_thread(&code))
        return STEP_AT_ROOT;
    if (!has_tables && !rule.is_at_entry &&
        step_by_instructions(walk, file, offset + !walk->is_interrupted))
        return STEP_TAKEN;
    if (!has_tables)
        return step_by_guess(walk) ? STEP_TAKEN : rule.is_at_entry ? STEP_AT_ROOT : STEP_FAILED;
    if (!step_by_rule(walk, &rule) && !(recover_frame_pointer(walk) && step_by_rule(walk, &rule)))
        return STEP_FAILED;
    /* Some libraries for fibers mark the root with a return address of 0. */
    return walk->registers.pc || walk->is_late ? STEP_TAKEN : STEP_AT_ROOT;
}

static enum step take_step(struct walk *walk)
{
    uint64_t place = walk->registers.pc - !walk->is_interrupted;
    const struct mapping *mapping = process_space_find(walk->space, place);
    bool is_java = java_walker_holds(&walk->space->java, place);
    if (mapping && mapping->file)
        return step_in_file(walk, mapping->file, place - mapping->bias);
    if (is_java)
        return step_in_java(walk) ? STEP_TAKEN : STEP_FAILED;
    if (step_out_of_signal(walk))
        return STEP_TAKEN;
    if (!mapping)
        return STEP_FAILED;
    walk_add_frame(walk, process_space_jit_frame(walk->space, place));
    return step_by_guess(walk) ? STEP_TAKEN : STEP_FAILED;
}

bool stack_walk(struct walk *walk)
{
    for (size_t count = 0; count < MOST_FRAMES; count++) {
        uint64_t sp = walk_sp(walk);
        bool may_be_frameless = walk->is_interrupted;
        walk->lacks_register = false;
        enum step step = take_step(walk);
        if (step != STEP_TAKEN)
            return step == STEP_AT_ROOT;
        if (walk->is_interrupted || java_walker_holds(&walk->space->java, walk->registers.pc))
            continue;
        if (walk_sp(walk) == sp && !may_be_frameless)
            break;
        if (walk->is_late && (!process_space_find(walk->space, walk->registers.pc) ||
                              !walk_is_return_address(walk, walk->registers.pc, &(uint64_t){0})))
            break;
    }
    return false;
}
