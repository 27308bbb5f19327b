/* Unwinding rules on Windows, from the tables of .pdata and .xdata. RtlVirtualUnwind would need all
 * registers, could fault, and gives no rule to cache. */
#include "runtime/platform/windows/unwind_info.h"

#include "runtime/platform/unwind_rules.h"
#include "runtime/platform/windows/system.h"

enum { VERSION_MASK = 7, LATEST_VERSION = 2 };
enum { HAS_HANDLER = 3, IS_CHAINED = 4, FP = 5, LONGEST_CHAIN = 32, START_BYTES = 512 };

enum {
    PUSH_REGISTER,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME,
    SAVE_REGISTER,
    SAVE_REGISTER_FAR,
    EPILOGUE,
    SPARE,
    SAVE_VECTOR,
    SAVE_VECTOR_FAR,
    PUSH_TRAP_FRAME,
};

/* Each code has its place in the prologue in its low byte, then an operation and an operand. */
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

/* Offsets are from sp, or from fp once a code has said where that points. */
struct undoing {
    bool is_from_fp, is_trap, is_lost, has_saved_fp;
    int64_t offset, saved_fp;
};

static int64_t operand_at(const uint16_t *codes, bool is_far)
{
    return is_far ? codes[1] | (int64_t)codes[2] << 16 : (int64_t)codes[1] * 8;
}

static void undo_prologue(const struct info *info, uint64_t done_bytes, struct undoing *undoing)
{
    static const uint8_t slots[16] = {1, 2, 1, 1, 2, 3, 1, 3, 2, 3, 1, 1, 1, 1, 1, 1};
    int64_t frame_offset = -16 * (info->frame >> 4);
    /* Registers that were moved into the frame lie above its fixed part's bottom. */
    int64_t bottom = undoing->offset;
    bool is_save_pending = false;
    for (const uint16_t *code = info->codes; code < info->codes + info->code_count;) {
        unsigned operation = *code >> 8 & 15, operand = *code >> 12;
        const uint16_t *at = code;
        code += slots[operation] + (operation == ALLOCATE_LARGE && operand);
        if ((uint8_t)*at > done_bytes || operation == EPILOGUE)
            continue;
        if (operation == PUSH_REGISTER && operand == FP) {
            undoing->has_saved_fp = true;
            undoing->saved_fp = undoing->offset;
            is_save_pending = false;
        } else if ((operation == SAVE_REGISTER || operation == SAVE_REGISTER_FAR) &&
                   operand == FP) {
            undoing->has_saved_fp = is_save_pending = true;
            undoing->saved_fp = operand_at(at, operation == SAVE_REGISTER_FAR);
        }
        if (operation == PUSH_REGISTER || operation == ALLOCATE_SMALL) {
            undoing->offset += 8 + (operation == ALLOCATE_SMALL ? 8 * operand : 0);
        } else if (operation == ALLOCATE_LARGE) {
            undoing->offset += operand_at(at, operand);
        } else if (operation == SET_FRAME) {
            undoing->is_lost |= (info->frame & 15) != FP;
            undoing->is_from_fp = true;
            undoing->offset = bottom = frame_offset;
        } else if (operation == PUSH_TRAP_FRAME) {
            undoing->is_trap = true;
            undoing->offset += 8 * operand;
        }
    }
    undoing->saved_fp += is_save_pending ? bottom : 0;
}

/* Works out the rule inside an epilogue. Returns false unless all that is left to do is to pop
 * registers and to leave, since before that point an epilogue has not changed the frame. */
static bool undo_epilogue(const uint8_t *code, struct undoing *undoing)
{
    enum {
        REX = 0x40,
        WIDE = 0x48,
        POP = 0x58,
        RETURN = 0xc3,
        REPEAT = 0xf3,
        JUMP = 0xe9,
        SHORT_JUMP = 0xeb,
        INDIRECT = 0xff
    };
    struct undoing pops = {0};
    for (;; code++, pops.offset += 8) {
        bool is_high = *code == (REX | 1) && (code[1] & ~7) == POP;
        code += is_high;
        if ((*code & ~7) != POP)
            break;
        if (!is_high && (*code & 7) == FP)
            pops = (struct undoing){
                .has_saved_fp = true, .offset = pops.offset, .saved_fp = pops.offset};
    }
    bool leaves = *code == RETURN || (*code == REPEAT && code[1] == RETURN) ||
                  ((*code & ~1) == WIDE && code[1] == INDIRECT && (code[2] >> 3 & 7) == 4) ||
                  (pops.offset && (*code == JUMP || *code == SHORT_JUMP));
    if (leaves)
        *undoing = pops;
    return leaves;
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
    struct undoing undoing = {0};
    uint64_t done_bytes = frame->pc - part.base - part.entry->BeginAddress;
    if (!undo_epilogue((const uint8_t *)frame->pc, &undoing)) {
        undo_prologue(info_of(part), done_bytes, &undoing);
        for (int i = 0; i < LONGEST_CHAIN && go_to_earlier(&part); i++)
            undo_prologue(info_of(part), UINT8_MAX, &undoing);
    }
    if (undoing.is_lost)
        return (struct unwind_rule){.kind = UNWIND_NO_RULE};
    int64_t end = undoing.offset + 8;
    return (struct unwind_rule){
        (uint64_t)(undoing.is_trap ? RULE_TRAP_FROM_SP : RULE_FROM_SP) + undoing.is_from_fp,
        end / 8, undoing.has_saved_fp ? (undoing.saved_fp - end) / 8 : RULE_UNSAVED, -1};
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
