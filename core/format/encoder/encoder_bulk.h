/* The encoder's private state, and its fast loops for long stretches of common slots. Only the
 * encoder's own files include this. The loops must give the same events as encoder_slots.c does one
 * slot at a time. */
#ifndef CORE_FORMAT_ENCODER_ENCODER_BULK_H
#define CORE_FORMAT_ENCODER_ENCODER_BULK_H

#include "core/format/encoder/compressor.h"
#include "core/format/encoder/encoder.h"
#include "core/format/slot.h"

enum {
    /* At this size, a chunk's time bytes and those of its framing events fill one zstd block. */
    CHUNK_EVENTS_TARGET = (1 << 17) - 4,
    RUN_FRAMING_EVENTS = 5,
    GROUP_SLOTS = 16,
    EVENTS_CAPACITY =
        CHUNK_EVENTS_TARGET + RUN_FRAMING_EVENTS + UNTIMED_DEPTH_LIMIT + 2 * FUSED_EVENTS,
};

/* What a group of eight entries and exits does to the stack: it pops some frames, and then leaves
 * some of its own entries open. */
struct stack_effect {
    uint8_t survivors[8]; /* the places in the group of the entries that stay open */
    uint32_t popped, pushed;
};

/* Fused calls as they were encoded the first time, for the fast loop to copy. */
struct fused_events {
    uint8_t count; /* 0 until they have been encoded */
    uint8_t popped, pushed;
    int16_t spared;
    uint16_t symbols[FUSED_EVENTS];
    uint32_t opened[FUSED_OPENINGS]; /* the frames that stay open */
};

struct encoder {
    struct address_ids ids;
    fused_calls_finder *find_fused;
    struct buffer fused; /* of struct fused_events, by id */
    struct counting_cost counting;
    struct compressor compressor;
    int level; /* of the chunk_writer in hand */
    struct value_history history;
    struct value_costs value_costs;
    /* Of each kind of value event, the latest in this run: its last slot and its row of history. */
    struct latest_values {
        uint64_t slot, *row;
        size_t count;                    /* of its words */
        struct latest_values *successor; /* what came after this kind last time */
    } latest_values[VALUE_EVENT_KINDS], *previous_values;
    size_t number_bytes; /* of the arguments, those of value events that have no long text */

    enum { VECTORS_UNKNOWN, VECTORS_ABSENT, VECTORS_READY } vectors;
    struct stack_effect effects[256]; /* indexed by a mask that has a bit for each exit */

    uint32_t count;
    uint32_t counted_events;
    uint64_t calls_and_exits;
    struct buffer arguments, spans, packed_times, payload;
    uint32_t last_symbols_bytes; /* of the chunk before, as compressed */
    struct run_start {
        uint32_t count, counted_events;
        uint64_t calls_and_exits, ticks;
        size_t argument_bytes, span_bytes;
    } last_run;
    uint16_t symbols[EVENTS_CAPACITY];
    uint8_t times[EVENTS_CAPACITY];
};

#define SELDOM(condition) __builtin_expect(!!(condition), 0)

enum { PREFETCH_BYTES = 6144 };

/* Another core wrote the slots, so they are not in this one's cache. */
static inline void prefetch_past(const uint64_t *slot)
{
    __builtin_prefetch((const void *)((uintptr_t)slot + PREFETCH_BYTES));
}

static inline uint64_t recent_for(const struct encoder *encoder, uint64_t slot)
{
    return encoder->ids.recent[address_ids_recent_index(slot >> SLOT_VALUE_SHIFT)];
}

static inline uint32_t frame_of(uint16_t symbol)
{
    return (symbol - (uint32_t)EVENT_FIRST_FUNCTION) * 2;
}

static inline void put_event(struct encoder *encoder, uint32_t symbol, uint64_t ticks)
{
    encoder->symbols[encoder->count] = (uint16_t)symbol;
    encoder->times[encoder->count++] = ticks < TIME_UNTIMED ? (uint8_t)ticks : TIME_IN_ARGUMENTS;
    if (ticks >= TIME_UNTIMED)
        buffer_put_varint(&encoder->arguments, ticks);
}

static inline void put_argument(struct encoder *encoder, uint64_t value)
{
    buffer_put_varint(&encoder->arguments, value);
}

static inline void put_value(struct encoder *encoder, uint32_t symbol, uint64_t value)
{
    put_event(encoder, symbol, 0);
    put_argument(encoder, 1);
    put_argument(encoder, value);
}

/* Advances the stream by `count` slots, or until the chunk is full. */
enum encoder_status encoder_put_slots(struct encoder *encoder, struct encoder_stream *stream,
                                      const uint64_t *slots, size_t count);

void encoder_put_idle(struct encoder *encoder, struct encoder_stream *stream,
                      struct idle_stretch idle);

/* Adds an event for what fusing has spared since the last one, if anything. */
void encoder_put_spared(struct encoder *encoder, const struct encoder_stream *stream);

/* Encodes an entry or an exit. */
enum encoder_status encoder_put_call(struct encoder *encoder, struct encoder_stream *stream,
                                     uint64_t slot);

/* Encodes the fused calls that have this id. */
enum encoder_status encoder_put_fused(struct encoder *encoder, struct encoder_stream *stream,
                                      uint32_t id);

/* The part of encoder_take_bulk for counted slots, with the few exits that each implies. */
size_t encoder_take_counted(struct encoder *encoder, struct encoder_stream *stream,
                            const uint64_t *slots, size_t count);

/* Encodes slots for as long as they are of the common kinds, and returns how many it took, which
 * may be none. The caller advances the stream's position. The chunk must have fewer than
 * CHUNK_EVENTS_TARGET events. */
size_t encoder_take_bulk(struct encoder *encoder, struct encoder_stream *stream,
                         const uint64_t *slots, size_t count);

/* Takes the slots of value events, or of as much of one as there is. Returns how many it took,
 * which is none only without memory. */
size_t encoder_take_values(struct encoder *encoder, struct encoder_stream *stream,
                           const uint64_t *slots, size_t count);

#endif
