/* Steps from a machine frame to its caller's, by the unwind tables. It takes no lock, allocates
 * nothing and never faults, so the hooks may use it in a signal handler. */
#ifndef RUNTIME_PLATFORM_UNWIND_H
#define RUNTIME_PLATFORM_UNWIND_H

#include "core/base/buffer.h"
#include "runtime/platform/cpu.h"

/* A machine frame, as it stands while it makes a call. It occupies the stack from its own sp up
 * to its caller's. */
struct machine_frame {
    uint64_t pc, sp, fp;
    bool interrupted; /* by a signal or an exception, so pc is no return address */
    uint64_t link;    /* of an interrupted frame, where the processor has such a register */
};

enum unwind_result {
    UNWIND_CALLER,
    UNWIND_SIGNAL,      /* the new frame is the one that a signal interrupted */
    UNWIND_OUTERMOST,   /* the tables say that nothing called this frame */
    UNWIND_FIBER_START, /* the return address was planted, not left by a call */
    UNWIND_NO_RULE,     /* code without usable tables */
    UNWIND_NO_MODULE,   /* generated code */
};

/* Moves the frame to its caller. The frame changes only if the result is UNWIND_CALLER or
 * UNWIND_SIGNAL. */
enum unwind_result unwind_step(struct machine_frame *frame);

/* Where the code that holds `pc` starts, or 0 if the tables do not say. Not cached. */
uint64_t unwind_function_start(uint64_t pc);

/* Reads a word that may not be mapped. */
bool unwind_read(uint64_t address, uint64_t *word);

/* A static program has no index of its unwind tables, so this notes where its .eh_frame is
 * loaded, to be searched from start to end. */
void unwind_note_program(struct span image, uint64_t bias, uint64_t code);

/* Whether the address is in code that may be the outermost frame of a hook. */
bool unwind_is_in_hook(uint64_t pc);

/* Empties the cache of rules, after code was unloaded. */
void unwind_forget(void);

/* A rule says how to find the end of a frame, which is its caller's sp. Any other kind of rule
 * is the unwind_result that ends the walk. */
enum {
    RULE_FROM_SP = 8,
    RULE_FROM_FP,
    RULE_THROUGH_FP,   /* the word there says so, in a frame that realigns the stack */
    RULE_TRAP_FROM_SP, /* it ends inside what the processor pushes for an exception */
    RULE_TRAP_FROM_FP,
};

/* A cached rule takes two words, which other threads may replace one at a time. So each word
 * holds the upper bits of the return address beside its two fields. */
enum {
    RULE_CACHE_ORDER = 14,
    RULE_BITS = 30,
    RULE_KIND_BITS = 4,
    RULE_OFFSET_BITS = RULE_BITS - RULE_KIND_BITS,
    RULE_SAVED_BITS = RULE_BITS / 2,
    RULE_UNSAVED = (1 << (RULE_SAVED_BITS - 1)) - 1,
};

struct unwind_rule {
    uint64_t kind;
    int64_t offset_words;
    int64_t fp_words, return_words; /* where these are saved, from the frame's end */
};

extern _Atomic uint64_t unwind_rule_cache[2 << RULE_CACHE_ORDER] INTERNAL;

/* A rule may also lie at the places of the addresses next to its own, which are no return
 * addresses. Otherwise two busy calls could keep pushing each other out. */
enum { RULE_CACHE_WAYS = CPU_CODE_ALIGNMENT > 2 ? CPU_CODE_ALIGNMENT : 2 };

ALWAYS_INLINE _Atomic uint64_t *unwind_cache_place(uint64_t pc, uint64_t way)
{
    return &unwind_rule_cache[2 * ((pc ^ way ^ pc >> RULE_CACHE_ORDER) &
                                   ((1 << RULE_CACHE_ORDER) - 1))];
}

/* The place that holds the rule, or else the last at which it might lie. */
ALWAYS_INLINE _Atomic uint64_t *unwind_cache_entry(uint64_t pc)
{
    for (uint64_t way = 0; way + 1 < RULE_CACHE_WAYS; way++) {
        uint64_t word = atomic_load_explicit(unwind_cache_place(pc, way), memory_order_relaxed);
        if (LIKELY(word >> RULE_BITS == pc >> RULE_CACHE_ORDER))
            return unwind_cache_place(pc, way);
    }
    return unwind_cache_place(pc, RULE_CACHE_WAYS - 1);
}

ALWAYS_INLINE int64_t unwind_signed(uint64_t field, unsigned bits)
{
    return (int64_t)(field << (64 - bits)) >> (64 - bits);
}

ALWAYS_INLINE bool unwind_cached_rule(uint64_t pc, struct unwind_rule *rule)
{
    const _Atomic uint64_t *entry = unwind_cache_entry(pc);
    uint64_t word = atomic_load_explicit(entry, memory_order_relaxed);
    uint64_t saved = atomic_load_explicit(entry + 1, memory_order_relaxed);
    *rule = (struct unwind_rule){word % (1 << RULE_KIND_BITS),
                                 unwind_signed(word >> RULE_KIND_BITS, RULE_OFFSET_BITS),
                                 unwind_signed(saved >> RULE_SAVED_BITS, RULE_SAVED_BITS),
                                 unwind_signed(saved, RULE_SAVED_BITS)};
    return word >> RULE_BITS == pc >> RULE_CACHE_ORDER && (word ^ saved) >> RULE_BITS == 0 &&
           rule->kind;
}

/* The caller's sp if a plain rule for this return address is cached, and otherwise 0. */
ALWAYS_INLINE uint64_t unwind_cached_caller_sp(uint64_t pc, uint64_t sp, uint64_t fp)
{
    uint64_t word = atomic_load_explicit(unwind_cache_entry(pc), memory_order_relaxed);
    uint64_t kind = word % (1 << RULE_KIND_BITS);
    int64_t offset = unwind_signed(word >> RULE_KIND_BITS, RULE_OFFSET_BITS);
    if (word >> RULE_BITS != pc >> RULE_CACHE_ORDER || (kind | 1) != RULE_FROM_FP)
        return 0;
    return (kind == RULE_FROM_SP ? sp : fp) + (uint64_t)offset * 8;
}

#endif
