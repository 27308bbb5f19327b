/* Unwinding rules on Linux, from .eh_frame. */
#include "runtime/platform/unwind_rules.h"

#include "core/objects/eh_frame.h"
#include "core/objects/elf.h"
#include "runtime/platform/host.h"
#include "runtime/platform/linux/mappings.h"

extern const char hooks_start[] __asm__("__start_trace_hooks")
    __attribute__((visibility("hidden")));
extern const char hooks_end[] __asm__("__stop_trace_hooks") __attribute__((visibility("hidden")));

static struct span unindexed_tables;

void unwind_note_program(struct span image, uint64_t bias, uint64_t code)
{
    const uint8_t *index = NULL;
    struct elf_section tables;
    if (host_find_unwind_table(code, &index) && !index &&
        elf_find_section(image, ".eh_frame", &tables))
        unindexed_tables = (struct span){(const void *)(bias + tables.address), tables.bytes.bytes};
}

bool unwind_is_in_hook(uint64_t pc)
{
    return pc >= (uintptr_t)hooks_start && pc < (uintptr_t)hooks_end;
}

static enum unwind_result read_tables(uint64_t pc, struct frame_rule *rule, uint64_t *start)
{
    const uint8_t *index;
    if (!host_find_unwind_table(pc, &index))
        return UNWIND_NO_MODULE;
    const uint8_t *entry =
        index ? eh_frame_find_indexed(index, pc) : eh_frame_find_unindexed(unindexed_tables, pc);
    if (!entry || !eh_frame_rule(entry, pc, rule, start))
        return UNWIND_NO_RULE;
    return rule->is_outermost ? UNWIND_OUTERMOST : UNWIND_CALLER;
}

uint64_t unwind_function_start(uint64_t pc)
{
    struct frame_rule rule;
    uint64_t start = 0;
    read_tables(pc, &rule, &start);
    return start;
}

static int64_t saved_words(int64_t offset)
{
    return offset ? offset / 8 : RULE_UNSAVED;
}

struct unwind_rule unwind_find_rule(const struct machine_frame *frame)
{
    if (unwind_is_signal_return(frame->pc) ||
        (frame->interrupted && unwind_is_signal_return(frame->pc - unwind_signal_return_step)))
        return (struct unwind_rule){.kind = UNWIND_SIGNAL};
    if (!frame->interrupted && !unwind_is_return_address(frame->pc))
        return (struct unwind_rule){.kind = UNWIND_FIBER_START};
    struct frame_rule found;
    uint64_t start;
    enum unwind_result result = read_tables(frame->pc - !frame->interrupted, &found, &start);
    if (result == UNWIND_NO_MODULE && frame->interrupted && mappings_have_jump_at(frame->pc))
        return (struct unwind_rule){RULE_FROM_SP, 1, RULE_UNSAVED, -1};
    if (result != UNWIND_CALLER)
        return (struct unwind_rule){.kind = result};

    int64_t distance = found.base == FRAME_BASE_THROUGH_FP ? -found.offset : found.offset;
    if (found.base == FRAME_BASE_UNKNOWN || distance < 0 || distance % 8 ||
        found.saved_fp_offset > 0)
        return (struct unwind_rule){.kind = UNWIND_NO_RULE};
    return (struct unwind_rule){RULE_FROM_SP + (uint64_t)(found.base - FRAME_BASE_SP),
                                found.offset / 8, saved_words(found.saved_fp_offset),
                                saved_words(found.saved_return_offset)};
}
