/* An event as the hooks store it in a thread's ring buffer: one 64-bit word.
 *
 *   timed:    value:48  0  ticks:15     an entry (the function's address), an exit or a mark
 *   counted:  value:48  11 depth:14     an untimed entry or fused calls, after the exits that lead
 *                                       to this depth
 *   untimed:  value:48  10 kind:14      everything else
 *
 * The upper bits of the time are the thread's epoch, which a slot of its own announces.
 *
 * The exit of an untimed call needs no slot: the next counted slot implies it, and any other slot
 * comes after a SLOT_DEPTH. */
#ifndef CORE_FORMAT_SLOT_H
#define CORE_FORMAT_SLOT_H

#include <stdbool.h>
#include <stdint.h>

#include "core/format/format.h"
#include "core/format/values.h"

enum {
    SLOT_VALUE_SHIFT = 16,
    SLOT_VALUE_BITS = 64 - SLOT_VALUE_SHIFT,
    EPOCH_SHIFT = 15,
    SLOT_UNTIMED_BIT = 1 << EPOCH_SHIFT,
    SLOT_LOW_MASK = SLOT_UNTIMED_BIT - 1,
    SLOT_COUNTED_BITS = SLOT_UNTIMED_BIT | SLOT_UNTIMED_BIT >> 1,
    /* A counted slot gives its depth as the number of words that the frames take, because the hook
     * has that number at hand. */
    SLOT_WORDS_PER_FRAME = 5,
    UNTIMED_DEPTH_LIMIT = (UINT16_MAX - SLOT_COUNTED_BITS) / SLOT_WORDS_PER_FRAME,
};

/* A slot whose value is one of these is no entry, since no function has such an address. */
enum { SLOT_EXIT = 0, SLOT_MARK = 1 };

/* The contents of a slot that a hook may fill. No event has this bit pattern. */
#define VACANT_SLOT UINT64_MAX

/* A zone has no code, so its address is this bit and the id of its live_text. On x86-64 no
 * function's address has the bit, and on AArch64 nothing is loaded so near to the middle of the
 * address space. */
#define SLOT_ZONE_BIT ((uint64_t)1 << 47)

static inline bool slot_is_zone(uint64_t address)
{
    return address >> 32 == SLOT_ZONE_BIT >> 32;
}

enum slot_kind {
    SLOT_CALL = 0,           /* an untimed entry or exit, valued like a timed one */
    SLOT_EPOCH = 1,          /* ticks >> EPOCH_SHIFT of the timed slots that follow */
    SLOT_STALL = 2,          /* ticks that the tracer took since the last timed slot */
    SLOT_WAIT = 3,           /* ticks that the thread did not run since the last timed slot */
    SLOT_SWITCH = 4,         /* id of the stack that runs from here on */
    SLOT_RESUME = 5,         /* address of a function that is already open on that stack */
    SLOT_RESUME_UNTIMED = 6, /* the same, for an untimed frame */
    SLOT_FENCE = 7,          /* ticks that a fence adds before each stamp of a call from here on */
    SLOT_DEPTH = 8,          /* untimed frames above this depth have been left */
    SLOT_LABELS = 9,         /* id of the thread's labels from here on, or 0 */
    SLOT_GAP = 10,           /* entries and exits that were dropped */
    SLOT_SUSPEND = 11,       /* as SLOT_DEPTH, and then no call is recorded until a SLOT_SWITCH */
    SLOT_RETIME = 12,     /* the stretch of untimed frames that ends at this depth is now timed */
    SLOT_WORD = 32,       /* the low bits of the next word of a value event */
    SLOT_WORD_TOP = 33,   /* the remaining bits of that word, unless they are 0 */
    SLOT_VALUES = 0x2000, /* this kind and all higher ones end a value event; see slot_of_values */
};

static inline uint64_t slot_timed(uint64_t value, uint64_t ticks)
{
    return value << SLOT_VALUE_SHIFT | (ticks & SLOT_LOW_MASK);
}

static inline uint64_t slot_untimed(enum slot_kind kind, uint64_t value)
{
    return value << SLOT_VALUE_SHIFT | SLOT_UNTIMED_BIT | (uint64_t)kind;
}

/* Where a thread's record says so, the lowest bits of a wait's ticks are its kind. A reader that
 * does not know this is off by a few ticks at most. */
enum { SLOT_WAIT_KIND_MASK = 3 };

static inline uint64_t slot_wait(uint64_t ticks, enum wait_kind kind)
{
    return slot_untimed(SLOT_WAIT, (ticks & ~(uint64_t)SLOT_WAIT_KIND_MASK) | kind);
}

/* `depth` is that of the caller, and must be below UNTIMED_DEPTH_LIMIT. */
static inline uint64_t slot_counted(uint64_t address, uint32_t depth)
{
    return address << SLOT_VALUE_SHIFT | SLOT_COUNTED_BITS | (uint64_t)depth * SLOT_WORDS_PER_FRAME;
}

static inline bool slot_is_counted(uint64_t slot)
{
    return (uint16_t)slot >= SLOT_COUNTED_BITS;
}

static inline uint32_t slot_counted_depth(uint64_t slot)
{
    return (uint32_t)((uint16_t)slot - SLOT_COUNTED_BITS) / SLOT_WORDS_PER_FRAME;
}

/* Makes a value event of the `count` words before it. `function` is an address, or 0. */
static inline uint64_t slot_of_values(enum value_event_kind kind, uint64_t function, uint32_t count)
{
    return slot_untimed(SLOT_VALUES, function) | (count * VALUE_EVENT_KINDS + kind);
}

static inline bool slot_ends_values(uint64_t slot)
{
    return (uint16_t)slot / SLOT_VALUES == slot_untimed(SLOT_VALUES, 0) / SLOT_VALUES;
}

static inline uint32_t slot_values_kind(uint64_t slot)
{
    return slot % VALUE_EVENT_KINDS;
}

static inline uint32_t slot_values_count(uint64_t slot)
{
    return slot % SLOT_VALUES / VALUE_EVENT_KINDS;
}

static inline bool slot_is_of_values(uint64_t slot)
{
    return (uint16_t)(slot | 1) == slot_untimed(SLOT_WORD_TOP, 0) || slot_ends_values(slot);
}

#endif
