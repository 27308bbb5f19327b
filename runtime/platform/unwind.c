#include "runtime/platform/unwind.h"

#include "runtime/platform/os.h"
#include "runtime/platform/trampolines.h"
#include "runtime/platform/unwind_rules.h"

enum { READABLE_PAGES = 512, TRAP_SP_OFFSET = 16 };

_Alignas(64) _Atomic uint64_t unwind_rule_cache[2 << RULE_CACHE_ORDER];

/* A page here may since have been unmapped. That matters only to a walk that has already gone
 * astray, since the frames of a running stack are mapped. */
static _Atomic uint64_t readable_pages[READABLE_PAGES];

void unwind_forget(void)
{
    for (size_t i = 0; i < (size_t)2 << RULE_CACHE_ORDER; i++)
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

bool unwind_is_return_address(uint64_t pc)
{
    return os_is_readable(pc - CPU_LONGEST_CALL_BYTES) && os_is_readable(pc - 1) &&
           cpu_follows_call(pc);
}

static bool fits(int64_t words, unsigned bits)
{
    return words == unwind_signed((uint64_t)words, bits);
}

static struct unwind_rule rule_of(const struct machine_frame *frame)
{
    struct unwind_rule rule;
    if (frame->pc % CPU_CODE_ALIGNMENT)
        return (struct unwind_rule){.kind = UNWIND_FIBER_START};
    if (!frame->interrupted && unwind_cached_rule(frame->pc, &rule))
        return rule;
    rule = unwind_find_rule(frame);
    if (frame->interrupted || !fits(rule.offset_words, RULE_OFFSET_BITS) ||
        !fits(rule.fp_words, RULE_SAVED_BITS) || !fits(rule.return_words, RULE_SAVED_BITS))
        return rule;
    uint64_t tag = frame->pc >> RULE_CACHE_ORDER << RULE_BITS;
    uint64_t offset = (uint64_t)rule.offset_words % (1 << RULE_OFFSET_BITS);
    uint64_t fp = (uint64_t)rule.fp_words % (1 << RULE_SAVED_BITS);
    uint64_t return_address = (uint64_t)rule.return_words % (1 << RULE_SAVED_BITS);
    uint64_t words[] = {tag | offset << RULE_KIND_BITS | rule.kind,
                        tag | fp << RULE_SAVED_BITS | return_address};
    /* The new rule comes first, and the others move on. */
    for (uint64_t way = 0; way < RULE_CACHE_WAYS && words[0]; way++) {
        _Atomic uint64_t *entry = unwind_cache_place(frame->pc, way);
        for (int i = 2; i--;) {
            uint64_t earlier = atomic_load_explicit(&entry[i], memory_order_relaxed);
            atomic_store_explicit(&entry[i], words[i], memory_order_relaxed);
            words[i] = earlier;
        }
    }
    return rule;
}

enum unwind_result unwind_step(struct machine_frame *frame)
{
    if (frame->interrupted)
        trampolines_leave(&frame->pc, &frame->sp);
    struct unwind_rule rule = rule_of(frame);
    if (rule.kind == UNWIND_SIGNAL)
        return unwind_over_signal(frame);
    if (rule.kind < RULE_FROM_SP)
        return (enum unwind_result)rule.kind;

    bool is_from_sp = rule.kind == RULE_FROM_SP || rule.kind == RULE_TRAP_FROM_SP;
    uint64_t end = (is_from_sp ? frame->sp : frame->fp) + (uint64_t)rule.offset_words * 8;
    struct machine_frame caller = {.pc = frame->link, .sp = end, .fp = frame->fp};
    bool readable = true;
    if (rule.kind == RULE_THROUGH_FP) {
        readable = unwind_read(end, &end) && unwind_read(frame->fp, &caller.fp);
        caller.sp = end;
    } else if (rule.fp_words != RULE_UNSAVED) {
        readable = unwind_read(end + (uint64_t)rule.fp_words * 8, &caller.fp);
    }
    if (rule.return_words != RULE_UNSAVED)
        readable = readable && caller.sp > frame->sp &&
                   unwind_read(end + (uint64_t)rule.return_words * 8, &caller.pc);
    else
        readable = readable && frame->interrupted;
    if (rule.kind >= RULE_TRAP_FROM_SP) {
        readable =
            readable && unwind_read(end + TRAP_SP_OFFSET, &caller.sp) && caller.sp > frame->sp;
        caller.interrupted = true;
    }
    if (!readable)
        return UNWIND_NO_RULE;
    caller.pc = cpu_return_address(caller.pc);
    *frame = caller;
    return UNWIND_CALLER;
}
