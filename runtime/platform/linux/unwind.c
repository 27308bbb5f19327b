/* Unwinding on x86-64 Linux: signal frames, planted return addresses and the cache of rules. */
#include "runtime/platform/unwind.h"

#include <string.h>
#include <ucontext.h>

#include "runtime/platform/host.h"
#include "runtime/platform/linux/eh_frame.h"
#include "runtime/platform/os.h"

enum { READABLE_PAGES = 512 };

/* `kind` is a RULE_ constant, or else the unwind_result that ends the walk. */
struct rule {
    uint64_t kind, offset_words, saved_fp_words;
};

_Atomic uint64_t unwind_rule_cache[1 << RULE_CACHE_ORDER];

/* A page here may since have been unmapped. That matters only to a walk that has already gone
 * astray, since the frames of a running stack are mapped. */
static _Atomic uint64_t readable_pages[READABLE_PAGES];

static struct span unindexed_tables;

void unwind_set_unindexed_tables(struct span eh_frame)
{
    unindexed_tables = eh_frame;
}

void unwind_forget(void)
{
    for (size_t i = 0; i < (size_t)1 << RULE_CACHE_ORDER; i++)
        if (atomic_load_explicit(&unwind_rule_cache[i], memory_order_relaxed))
            atomic_store_explicit(&unwind_rule_cache[i], 0, memory_order_relaxed);
}

bool unwind_read(uint64_t address, uint64_t *word)
{
    uint64_t tag = address | (OS_PAGE_BYTES - 1);
    _Atomic uint64_t *known = &readable_pages[address / OS_PAGE_BYTES % READABLE_PAGES];
    if (address % 8)
        return false;
    if (atomic_load_explicit(known, memory_order_relaxed) != tag) {
        if (!os_is_readable(address))
            return false;
        atomic_store_explicit(known, tag, memory_order_relaxed);
    }
    *word = *(const volatile uint64_t *)address;
    return true;
}

static bool is_signal_return(uint64_t pc)
{
    static const uint8_t code[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};
    return os_is_readable(pc) && os_is_readable(pc + sizeof code - 1) &&
           memcmp((const void *)pc, code, sizeof code) == 0;
}

static bool follows_call(uint64_t pc)
{
    if (!os_is_readable(pc - 7) || !os_is_readable(pc - 1))
        return false;
    const uint8_t *end = (const uint8_t *)pc;
    for (int bytes = 2; bytes <= 7; bytes++) {
        unsigned operand = end[1 - bytes];
        unsigned mode = operand >> 6;
        bool has_index = mode != 3 && (operand & 7) == 4;
        bool is_absolute = mode == 0 && (operand & 7) == 5;
        int expected = 2 + has_index + (mode == 1) + 4 * (mode == 2 || is_absolute);
        bool has_no_base = mode == 0 && has_index && bytes == 7;
        if (end[-bytes] == 0xff && (operand >> 3 & 7) == 2 && (bytes == expected || has_no_base))
            return true;
    }
    return end[-5] == 0xe8;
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

static struct rule find_rule(const struct machine_frame *frame)
{
    if (is_signal_return(frame->pc))
        return (struct rule){.kind = UNWIND_SIGNAL};
    if (!frame->interrupted && !follows_call(frame->pc))
        return (struct rule){.kind = UNWIND_FIBER_START};
    struct frame_rule found;
    uint64_t start;
    enum unwind_result result = read_tables(frame->pc - !frame->interrupted, &found, &start);
    if (result != UNWIND_CALLER)
        return (struct rule){.kind = result};

    int64_t offset = found.base == FRAME_BASE_THROUGH_FP ? -found.offset : found.offset;
    if (found.base == FRAME_BASE_UNKNOWN || offset < 0 || offset % 8 || found.saved_fp_offset > 0)
        return (struct rule){.kind = UNWIND_NO_RULE};
    return (struct rule){RULE_FROM_SP + (uint64_t)(found.base - FRAME_BASE_SP),
                         (uint64_t)offset / 8, (uint64_t)-found.saved_fp_offset / 8};
}

static struct rule cached_rule(const struct machine_frame *frame)
{
    _Atomic uint64_t *entry = unwind_cache_entry(frame->pc);
    uint64_t tag = frame->pc >> RULE_CACHE_ORDER;
    uint64_t word = atomic_load_explicit(entry, memory_order_relaxed);
    if (word && word >> RULE_BITS == tag && !frame->interrupted)
        return (struct rule){
            word & ((1 << RULE_KIND_BITS) - 1),
            word >> (RULE_KIND_BITS + RULE_FP_BITS) & ((1 << RULE_OFFSET_BITS) - 1),
            word >> RULE_KIND_BITS & ((1 << RULE_FP_BITS) - 1),
        };
    struct rule rule = find_rule(frame);
    bool fits = !(rule.offset_words >> RULE_OFFSET_BITS) && !(rule.saved_fp_words >> RULE_FP_BITS);
    if (fits && !frame->interrupted) {
        word = (tag << RULE_OFFSET_BITS | rule.offset_words) << RULE_FP_BITS | rule.saved_fp_words;
        atomic_store_explicit(entry, word << RULE_KIND_BITS | rule.kind, memory_order_relaxed);
    }
    return rule;
}

/* The kernel put the interrupted registers just above the handler's return address. */
static enum unwind_result step_over_signal(struct machine_frame *frame)
{
    uint64_t registers = frame->sp + offsetof(ucontext_t, uc_mcontext.gregs);
    struct machine_frame interrupted = {.interrupted = true};
    if (!unwind_read(registers + REG_RIP * sizeof(greg_t), &interrupted.pc) ||
        !unwind_read(registers + REG_RSP * sizeof(greg_t), &interrupted.sp) ||
        !unwind_read(registers + REG_RBP * sizeof(greg_t), &interrupted.fp))
        return UNWIND_NO_RULE;
    *frame = interrupted;
    return UNWIND_SIGNAL;
}

enum unwind_result unwind_step(struct machine_frame *frame)
{
    struct rule rule = cached_rule(frame);
    if (rule.kind == UNWIND_SIGNAL)
        return step_over_signal(frame);
    if (rule.kind < RULE_FROM_SP)
        return (enum unwind_result)rule.kind;

    struct machine_frame caller = {.fp = frame->fp};
    bool readable = true;
    if (rule.kind == RULE_THROUGH_FP) {
        readable = unwind_read(frame->fp - rule.offset_words * 8, &caller.sp) &&
                   unwind_read(frame->fp, &caller.fp);
    } else {
        caller.sp = (rule.kind == RULE_FROM_SP ? frame->sp : frame->fp) + rule.offset_words * 8;
        if (rule.saved_fp_words)
            readable = unwind_read(caller.sp - rule.saved_fp_words * 8, &caller.fp);
    }
    if (!readable || caller.sp <= frame->sp || !unwind_read(caller.sp - 8, &caller.pc))
        return UNWIND_NO_RULE;
    *frame = caller;
    return UNWIND_CALLER;
}
