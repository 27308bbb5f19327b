#include "tools/ctl/sampling/linux/walk/walk.h"

#include "core/base/cursor.h"

enum { LATE_BYTES = 64 << 10 };

void walk_begin(struct walk *walk, struct process_space *space, const struct registers *registers,
                struct span copy)
{
    *walk = (struct walk){.space = space,
                          .registers = *registers,
                          .is_interrupted = true,
                          .frames = walk->frames,
                          .copy = copy,
                          .copy_start = registers->values[registers->machine->sp],
                          .late = walk->late};
    walk->frames.bytes = walk->late.bytes = 0;
}

void walk_deinit(struct walk *walk)
{
    buffer_deinit(&walk->frames);
    buffer_deinit(&walk->late);
}

static bool witness_is_unchanged(const struct walk *walk)
{
    uint64_t word = 0;
    size_t bytes = walk->registers.machine->word_bytes;
    return !walk->witness ||
           (process_space_read(walk->space, walk->witness, &word, bytes) == bytes &&
            word == span_fixed(walk->copy, walk->witness - walk->copy_start, bytes));
}

bool walk_read(struct walk *walk, uint64_t address, void *out, size_t bytes)
{
    if (span_copy_out(out, walk->copy, address - walk->copy_start, bytes) ||
        span_copy_out(out, buffer_span(&walk->late), address - walk->late_start, bytes))
        return true;
    walk->late.bytes = 0;
    walk->late_start = address - walk_sp(walk) < LATE_BYTES / 2 ? walk_sp(walk) : address;
    void *room = buffer_reserve(&walk->late, LATE_BYTES);
    size_t got = room ? process_space_read(walk->space, walk->late_start, room, LATE_BYTES) : 0;
    if (!got || !witness_is_unchanged(walk))
        return false;
    walk->late.bytes = got;
    walk->is_late = true;
    return span_copy_out(out, buffer_span(&walk->late), address - walk->late_start, bytes);
}

bool walk_read_word(struct walk *walk, uint64_t address, uint64_t *word)
{
    *word = 0;
    return walk_read(walk, address, word, walk->registers.machine->word_bytes);
}

bool walk_read_code(const struct walk *walk, uint64_t address, struct code_nearby *code)
{
    const struct mapping *mapping = process_space_known(walk->space, address);
    if (!mapping)
        return false;
    uint8_t bytes[sizeof code->before + sizeof code->after] = {0};
    size_t missing = address - mapping->start < sizeof code->before
                         ? sizeof code->before - (size_t)(address - mapping->start)
                         : 0;
    uint64_t start = address - sizeof code->before + missing;
    size_t wanted = sizeof bytes - missing;
    if (mapping->file) {
        struct span rest = code_file_bytes(mapping->file, start - mapping->bias);
        span_copy_out(bytes + missing, rest, 0, rest.bytes < wanted ? rest.bytes : wanted);
    } else {
        process_space_read(walk->space, start, bytes + missing, wanted);
    }
    code->address = address;
    memcpy(code->before, bytes, sizeof code->before);
    memcpy(code->after, bytes + sizeof code->before, sizeof code->after);
    return true;
}

bool walk_is_return_address(const struct walk *walk, uint64_t address, uint64_t *target)
{
    struct code_nearby code;
    if (!walk_read_code(walk, address, &code))
        return false;
    if (machine_follows_call(&code, target) || machine_returns_from_signal(&code))
        return true;
    const struct mapping *mapping = process_space_known(walk->space, address);
    const struct unwind_rule *rule =
        mapping->file ? code_file_rule(mapping->file, address - 1 - mapping->bias) : NULL;
    return rule && (rule->is_signal || rule->is_root);
}
