/* Unwinding rules on Windows, from the tables of .pdata and .xdata. */
#include "runtime/platform/windows/unwind_info.h"

#include "core/code/x86_instruction.h"
#include "core/objects/pe/pe_unwind.h"
#include "runtime/platform/unwind_rules.h"
#include "runtime/platform/windows/system.h"

enum { VERSION_MASK = 7, LATEST_VERSION = 2 };
enum { HAS_HANDLER = 3, IS_CHAINED = 4, LONGEST_CHAIN = 32, START_BYTES = 512 };

struct info {
    uint8_t version_and_flags, prologue_bytes, code_count, frame;
    uint16_t codes[];
};

struct part {
    uint64_t base;
    const RUNTIME_FUNCTION *entry;
};

static const struct info *info_of(struct part part)
{
    return (const struct info *)(part.base + part.entry->UnwindData);
}

/* Finds the part of a function that holds an address. Later versions of the unwind data have
 * another layout, and count as no table. */
static struct part part_at(uint64_t pc)
{
    struct part part = {0};
    part.entry = RtlLookupFunctionEntry(pc, &part.base, NULL);
    if (part.entry && part.entry->UnwindData & RUNTIME_FUNCTION_INDIRECT)
        part.entry = (const void *)(part.base + part.entry->UnwindData - RUNTIME_FUNCTION_INDIRECT);
    if (part.entry && (info_of(part)->version_and_flags & VERSION_MASK) > LATEST_VERSION)
        part.entry = NULL;
    return part;
}

static const void *after_codes(const struct info *info)
{
    return info->codes + (info->code_count + 1) / 2 * 2;
}

/* Moves to the part that this one is chained to. Returns false for a function's first part. */
static bool go_to_earlier(struct part *part)
{
    if (!(info_of(*part)->version_and_flags >> 3 & IS_CHAINED))
        return false;
    part->entry = after_codes(info_of(*part));
    return true;
}

bool unwind_info_extent(uint64_t pc, struct unwind_extent *extent)
{
    struct part part = part_at(pc);
    if (!part.entry)
        return false;
    for (int i = 0; i < LONGEST_CHAIN && go_to_earlier(&part); i++)
        continue;
    const struct info *info = info_of(part);
    bool has_handler = info->version_and_flags >> 3 & HAS_HANDLER;
    *extent = (struct unwind_extent){part.base + part.entry->BeginAddress,
                                     part.entry->EndAddress - part.entry->BeginAddress,
                                     has_handler ? (uintptr_t)after_codes(info) + sizeof(DWORD) : 0,
                                     info->code_count && !info->prologue_bytes};
    return true;
}

uint64_t unwind_function_start(uint64_t pc)
{
    struct unwind_extent extent;
    return unwind_info_extent(pc, &extent) ? extent.start : 0;
}

static struct span own_memory_at(void *context, uint64_t address)
{
    (void)context;
    return (struct span){(const void *)address, ADDRESS_SPACE_AHEAD_BYTES};
}

static struct unwind_rule rule_without_table(const struct machine_frame *frame)
{
    void *module;
    if (!RtlPcToFileHeader((void *)frame->pc, &module))
        return (struct unwind_rule){.kind = UNWIND_NO_MODULE};
    return frame->interrupted ? (struct unwind_rule){RULE_FROM_SP, 1, RULE_UNSAVED, -1}
                              : (struct unwind_rule){.kind = UNWIND_NO_RULE};
}

/* The system's own frames may begin with an address that no call left. */
struct unwind_rule unwind_find_rule(const struct machine_frame *frame)
{
    KEEP_LAST_ERROR;
    if (!frame->pc)
        return (struct unwind_rule){.kind = UNWIND_SIGNAL};
    struct part part = part_at(frame->pc);
    if (!part.entry)
        return frame->interrupted || unwind_is_return_address(frame->pc)
                   ? rule_without_table(frame)
                   : (struct unwind_rule){.kind = UNWIND_SIGNAL};
    struct pe_function entry = {part.entry->BeginAddress, part.entry->EndAddress,
                                part.entry->UnwindData};
    struct pe_frame_rule rule;
    if (!pe_frame_rule((struct address_space){own_memory_at, NULL}, part.base, entry, frame->pc,
                       &rule) ||
        (rule.base != X86_RSP && rule.base != X86_RBP))
        return (struct unwind_rule){.kind = UNWIND_NO_RULE};
    int64_t end = rule.return_at + 8;
    return (struct unwind_rule){
        (uint64_t)(rule.is_trap ? RULE_TRAP_FROM_SP : RULE_FROM_SP) + (rule.base == X86_RBP),
        end / 8, rule.saved >> X86_RBP & 1 ? (rule.saved_at[X86_RBP] - end) / 8 : RULE_UNSAVED, -1};
}

/* Windows has no signals, so UNWIND_SIGNAL stands here for an address that no call left. Meeting
 * one in the middle of a stack means that the tables of the code that delivered a callback have
 * led the walk astray. */
enum unwind_result unwind_over_signal(struct machine_frame *frame)
{
    const NT_TIB *stack = (const NT_TIB *)NtCurrentTeb();
    if (frame->sp < (uintptr_t)stack->StackLimit || frame->sp > (uintptr_t)stack->StackBase)
        return UNWIND_FIBER_START;
    return (uintptr_t)stack->StackBase - frame->sp > START_BYTES ||
                   os_is_near_own_stack_top(frame->sp, 0)
               ? UNWIND_NO_RULE
               : UNWIND_OUTERMOST;
}

/* An exception's handler never runs inside a hook. */
bool unwind_is_in_hook(uint64_t pc)
{
    (void)pc;
    return false;
}

void unwind_note_program(struct span image, uint64_t bias, uint64_t code)
{
    (void)image, (void)bias, (void)code;
}
