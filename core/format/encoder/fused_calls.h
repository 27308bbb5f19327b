/* Fused calls are a fixed sequence of untimed entries and exits that one hook records with one
 * slot. The slot names the sequence by the id of a live_text, which has a word for each event: the
 * address of the function that is entered, or SLOT_EXIT. Any thread may use this. */
#ifndef CORE_FORMAT_ENCODER_FUSED_CALLS_H
#define CORE_FORMAT_ENCODER_FUSED_CALLS_H

#include "core/format/slot.h"

/* The most events in a sequence, and the most frames that it may leave open. */
enum { FUSED_EVENTS = 16, FUSED_OPENINGS = 8 };

struct fused_calls {
    uint32_t count;
    uint64_t events[FUSED_EVENTS];
};

/* Finds the sequence that has this id. False if there is none. */
typedef bool fused_calls_finder(void *context, uint32_t id, struct fused_calls *calls);

/* A counted slot has this in the place of a function's address. It lies just above the zones. */
static inline uint64_t fused_address(uint32_t id)
{
    return SLOT_ZONE_BIT | (uint64_t)1 << 32 | id;
}

static inline bool slot_is_fused(uint64_t slot)
{
    return slot >> (SLOT_VALUE_SHIFT + 32) == fused_address(0) >> 32 && slot_is_counted(slot);
}

static inline uint32_t slot_fused_id(uint64_t slot)
{
    return (uint32_t)(slot >> SLOT_VALUE_SHIFT);
}

#endif
