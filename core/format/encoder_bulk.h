/* The encoder's state, and its loops for the long stretches of common slots. For encoder.c, which
 * gives the same events one slot at a time. */
#ifndef CORE_FORMAT_ENCODER_BULK_H
#define CORE_FORMAT_ENCODER_BULK_H

#include "core/format/compressor.h"
#include "core/format/encoder.h"
#include "core/format/slot.h"

enum {
    /* With its framing, a chunk's times fill one zstd block. */
    CHUNK_EVENTS_TARGET = (1 << 17) - 4,
    RUN_FRAMING_EVENTS = 4,
    GROUP_SLOTS = 16,
    EVENTS_CAPACITY = CHUNK_EVENTS_TARGET + RUN_FRAMING_EVENTS + UNTIMED_DEPTH_LIMIT + GROUP_SLOTS,
};

/* What eight entries and exits do to the stack: they pop some frames, then leave some of their own.
 */
struct stack_effect {
    uint8_t survivors[8]; /* which of the eight */
    uint32_t popped, pushed;
};

struct encoder {
    struct address_ids ids;
    struct compressor compressor;

    enum { VECTORS_UNKNOWN, VECTORS_ABSENT, VECTORS_READY } vectors;
    struct stack_effect effects[256]; /* by a bit for each exit */

    uint32_t count;
    uint32_t counted_events;
    uint64_t calls_and_exits;
    struct buffer arguments, spans, pairs, payload;
    struct run_start {
        uint32_t count, counted_events;
        uint64_t calls_and_exits, ticks;
        size_t argument_bytes, span_bytes;
    } last_run;
    uint16_t symbols[EVENTS_CAPACITY];
    uint8_t times[EVENTS_CAPACITY];
};

/* Returns how many slots it took, perhaps none, and leaves the stream's position to the caller. The
 * chunk must have fewer events than its target. */
size_t encoder_take_bulk(struct encoder *encoder, struct encoder_stream *stream,
                         const uint64_t *slots, size_t count);

#endif
