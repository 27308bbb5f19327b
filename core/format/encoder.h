/* Turns the slots of threads' ring buffers into events chunks. The runtime's writer uses it, and so
 * does a reader that finishes a trace from its live file. One thread at a time. */
#ifndef CORE_FORMAT_ENCODER_H
#define CORE_FORMAT_ENCODER_H

#include "core/format/address_ids.h"
#include "core/format/chunk.h"
#include "core/format/live.h"

/* What the hooks cost, in 1/COST_UNITS_PER_TICK of a tick per call. */
struct hook_costs {
    uint32_t inner, outer, untimed, uncertainty;
};

static inline struct hook_costs hook_costs_of(const struct live_header *header)
{
    return (struct hook_costs){header->inner_cost, header->outer_cost, header->untimed_cost,
                               header->cost_uncertainty};
}

/* The three streams of an events chunk. */
struct event_block {
    uint32_t count;
    const uint16_t *symbols;
    const uint8_t *times;
    struct span arguments;
    struct hook_costs costs;
};

/* Where one thread's stream stands between runs. All zero but `thread` is a new thread. */
struct encoder_stream {
    uint32_t thread;
    uint32_t position; /* slots consumed, modulo 2^32 */
    uint64_t epoch;
    uint64_t ticks;
    uint64_t stack_id;
    uint64_t fence_ticks;
    uint64_t horizon_ticks; /* no stall or wait goes past it, unless it is 0 */
    uint32_t labels;
    uint32_t depth;
    uint32_t capacity;
    uint32_t *frames; /* as in the format: twice the function id, plus 1 if untimed */
};

enum encoder_status {
    ENCODER_OK,
    ENCODER_NO_MEMORY,
    ENCODER_BAD_SLOTS, /* an exit from an empty stack, an unknown kind, or a stack past the limit */
};

struct encoder;

struct encoder *encoder_create(function_resolver *resolve, void *context);
void encoder_destroy(struct encoder *encoder);

/* Its compressor, for other chunks. */
ZSTD_CCtx *encoder_zstd(struct encoder *encoder);

/* Forgets which function is at which address, for when a module has gone. */
void encoder_forget_addresses(struct encoder *encoder);

/* Adds one run to the open chunk, from stream->position toward `cursor`, and advances the stream.
 * It stops early when the chunk is full. `buffer_slots` is a power of two. */
enum encoder_status encoder_add_run(struct encoder *encoder, struct encoder_stream *stream,
                                    const uint64_t *ring_buffer, uint32_t buffer_slots,
                                    uint32_t cursor);

/* Adds a run of slots that are in no ring buffer, from `*taken` on, and leaves the position as it
 * is. It advances `*taken`, and stops early when the chunk is full. */
enum encoder_status encoder_add_slots(struct encoder *encoder, struct encoder_stream *stream,
                                      const uint64_t *slots, uint32_t count, uint32_t *taken);
enum encoder_status encoder_add_slot(struct encoder *encoder, struct encoder_stream *stream,
                                     uint64_t slot);

/* What happens to a thread that gives no slots. All zero only says where it stands. */
struct idle_stretch {
    uint64_t wait_ticks, until_ticks;
    bool suspends; /* the run ends with an empty stack, but the stream keeps its frames */
    uint64_t stall_ticks;
};

/* Adds a run of that. The chunk must not be full. */
enum encoder_status encoder_add_idle(struct encoder *encoder, struct encoder_stream *stream,
                                     struct idle_stretch idle);

/* The events of the open chunk's last run, until the encoder is next used. */
struct event_block encoder_last_run(const struct encoder *encoder, struct hook_costs costs);

/* Takes the last run out of the chunk again. Its stream stays advanced. */
void encoder_drop_last_run(struct encoder *encoder);

/* The span records of the open chunk. */
struct span encoder_spans(const struct encoder *encoder);

bool encoder_is_full(const struct encoder *encoder);

/* Appends the open chunk, unless it is empty, and opens the next. */
enum encoder_status encoder_finish_chunk(struct encoder *encoder, struct hook_costs costs,
                                         struct chunk_writer *writer);

/* Pushes a frame, to set up a stream that continues a trace. False without memory. */
bool encoder_stream_push(struct encoder_stream *stream, uint32_t frame);
void encoder_stream_deinit(struct encoder_stream *stream);

#endif
