/* Steps from a machine frame to its caller's, by the unwind tables. It takes no lock, allocates
 * nothing and never faults, so the hooks may use it in a signal handler. */
#ifndef RUNTIME_PLATFORM_UNWIND_H
#define RUNTIME_PLATFORM_UNWIND_H

#include "core/buffer.h"
#include "runtime/platform/cpu.h"

/* A frame at the point where it makes a call. It occupies the stack from its own sp to its
 * caller's. */
struct machine_frame {
    uint64_t pc, sp, fp;
    bool interrupted; /* by a signal, so pc is no return address */
};

enum unwind_result {
    UNWIND_CALLER,
    UNWIND_SIGNAL,      /* the new frame is the one that a signal interrupted */
    UNWIND_OUTERMOST,   /* the tables say that nothing called this frame */
    UNWIND_FIBER_START, /* the return address was planted, not left by a call */
    UNWIND_NO_RULE,     /* code without usable tables */
    UNWIND_NO_MODULE,   /* generated code */
};

/* The frame changes only for UNWIND_CALLER and UNWIND_SIGNAL. */
enum unwind_result unwind_step(struct machine_frame *frame);

/* Where the code that holds `pc` starts, or 0 if the tables do not say. Not cached. */
uint64_t unwind_function_start(uint64_t pc);

/* Reads a word that may not be mapped. */
bool unwind_read(uint64_t address, uint64_t *word);

/* A static program has no index of its tables. Its .eh_frame, as loaded, is searched instead. */
void unwind_set_unindexed_tables(struct span eh_frame);

/* For when code was unloaded. */
void unwind_forget(void);

/* Rules are cached a word each: the return address's upper bits, then these fields. */
enum {
    RULE_CACHE_ORDER = 14,
    RULE_KIND_BITS = 4,
    RULE_FP_BITS = 7,
    RULE_OFFSET_BITS = 19,
    RULE_BITS = RULE_KIND_BITS + RULE_FP_BITS + RULE_OFFSET_BITS,
    RULE_FROM_SP = 8,
    RULE_FROM_FP = 9,
    RULE_THROUGH_FP = 10,
};

extern _Atomic uint64_t unwind_rule_cache[1 << RULE_CACHE_ORDER];

ALWAYS_INLINE _Atomic uint64_t *unwind_cache_entry(uint64_t pc)
{
    return &unwind_rule_cache[(pc ^ pc >> RULE_CACHE_ORDER) & ((1 << RULE_CACHE_ORDER) - 1)];
}

/* The caller's sp if a plain rule for this return address is cached, and otherwise 0. */
ALWAYS_INLINE uint64_t unwind_cached_caller_sp(uint64_t pc, uint64_t sp, uint64_t fp)
{
    uint64_t word = atomic_load_explicit(unwind_cache_entry(pc), memory_order_relaxed);
    uint64_t kind = word & ((1 << RULE_KIND_BITS) - 1);
    uint64_t offset = word >> (RULE_KIND_BITS + RULE_FP_BITS) & ((1 << RULE_OFFSET_BITS) - 1);
    if (word >> RULE_BITS != pc >> RULE_CACHE_ORDER || (kind | 1) != RULE_FROM_FP)
        return 0;
    return (kind == RULE_FROM_SP ? sp : fp) + offset * 8;
}

#endif
