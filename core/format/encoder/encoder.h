/* Turns the slots of threads' ring buffers into events chunks. The runtime's writer uses it, and so
 * does a reader that finishes a trace from its live file. One thread at a time may use an encoder.
 *
 * A chunk holds runs. A run is a stretch of one thread's events that opens with the thread's whole
 * stack, so it can be replayed without any earlier run. */
#ifndef CORE_FORMAT_ENCODER_ENCODER_H
#define CORE_FORMAT_ENCODER_ENCODER_H

#include "core/format/chunk.h"
#include "core/format/encoder/address_ids.h"
#include "core/format/encoder/counting_cost.h"
#include "core/format/encoder/fused_calls.h"
#include "core/format/live.h"
#include "core/format/times.h"

/* What the hooks cost per call, in 1/COST_UNITS_PER_TICK of a tick. `inner` falls between a call's
 * two time stamps and `outer` falls on its caller. `untimed` is the whole cost of a call that is
 * only counted. */
struct hook_costs {
    uint32_t inner, outer, untimed, uncertainty;
};

static inline struct hook_costs hook_costs_of(const struct live_header *header)
{
    return (struct hook_costs){header->inner_cost, header->outer_cost, header->untimed_cost,
                               header->cost_uncertainty};
}

/* The three streams of an events chunk, uncompressed. Each event has a symbol that says what
 * happened and a time byte with the ticks since the event before. Values that fit in neither are
 * varints in `arguments`. */
struct event_block {
    uint32_t count;
    const uint16_t *symbols;
    const uint8_t *times;
    struct span arguments;
    struct hook_costs costs;
};

/* What the encoder remembers of one thread between its runs. For a new thread, set `thread` and
 * leave the rest zero. */
struct encoder_stream {
    uint32_t thread;
    uint32_t position; /* slots consumed, modulo 2^32 */
    uint64_t epoch;
    uint64_t ticks;
    uint64_t stack_id;
    uint64_t fence_ticks;
    uint64_t horizon_ticks; /* if not 0, stalls and waits are cut off at this time */
    bool has_wait_kinds;    /* as in struct live_thread */
    uint32_t labels;
    uint32_t depth;
    uint32_t capacity;
    uint32_t *frames;    /* as in the format: twice the function id, plus 1 if untimed */
    struct buffer words; /* of a value event whose last slot is still to come */
};

enum encoder_status {
    ENCODER_OK,
    ENCODER_NO_MEMORY,
    ENCODER_BAD_SLOTS, /* an exit from an empty stack, an unknown kind, or a stack past the limit */
};

struct encoder;

struct encoder *encoder_create(function_resolver *resolve, void *context);
void encoder_destroy(struct encoder *encoder);

/* Lets the encoder read slots of fused calls. `find` gets the context of encoder_create. */
void encoder_accept_fused_calls(struct encoder *encoder, fused_calls_finder *find);

/* Makes the runs from here on say what their value events cost, by the header's measurements. */
void encoder_take_value_costs(struct encoder *encoder, const struct live_header *header);

/* The encoder's zstd context, which the caller may use for other chunks. */
ZSTD_CCtx *encoder_zstd(struct encoder *encoder);

/* Forgets which function is at which address. Call it when a module has been unloaded, since
 * another may take its addresses. */
void encoder_forget_addresses(struct encoder *encoder);

/* The id of the function at an address, or 0 on failure. */
uint32_t encoder_id_of(struct encoder *encoder, uint64_t address);

/* Spares an encoder asking for the ids that another knows. Both must serve the same trace, and
 * `from` must know all that `encoder` does. Returns false without memory. */
bool encoder_learn_addresses(struct encoder *encoder, const struct encoder *from);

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

/* Time that passes on a thread that stores no slots, such as a blocked one. All zero gives a run
 * that only states the thread's stack. */
struct idle_stretch {
    uint64_t wait_ticks, until_ticks;
    bool suspends; /* the run ends with an empty stack, but the stream keeps its frames */
    uint64_t stall_ticks;
    struct wait_parts wait_parts; /* of wait_ticks */
};

/* Adds a run for an idle stretch. The chunk must not be full. */
enum encoder_status encoder_add_idle(struct encoder *encoder, struct encoder_stream *stream,
                                     struct idle_stretch idle);

/* The events of the open chunk's last run. They are valid until the encoder is next used. */
struct event_block encoder_last_run(const struct encoder *encoder, struct hook_costs costs);

/* Takes the last run out of the chunk again. The run's stream is not moved back. */
void encoder_drop_last_run(struct encoder *encoder);

struct counting_cost *encoder_counting_cost(struct encoder *encoder);

/* The id of the function at an address if that has had events lately, and otherwise 0. */
uint32_t encoder_recent_id(const struct encoder *encoder, uint64_t address);

/* The span records of the open chunk, which say for each run its thread and the time that it
 * covers. */
struct span encoder_spans(const struct encoder *encoder);

bool encoder_is_full(const struct encoder *encoder);

/* Appends the open chunk to the writer unless it is empty, and opens the next one. */
enum encoder_status encoder_finish_chunk(struct encoder *encoder, struct hook_costs costs,
                                         struct chunk_writer *writer);

/* The two steps of encoder_finish_chunk. Between them, encoder_last_run still has its events. */
enum encoder_status encoder_write_chunk(struct encoder *encoder, struct hook_costs costs,
                                        struct chunk_writer *writer);
void encoder_clear(struct encoder *encoder);

/* Pushes a frame, to set up a stream that continues a trace. Returns false without memory. */
bool encoder_stream_push(struct encoder_stream *stream, uint32_t frame);
/* Makes a stream equal to another, with memory of its own. Returns false without memory. */
bool encoder_stream_copy(struct encoder_stream *stream, const struct encoder_stream *from);
void encoder_stream_deinit(struct encoder_stream *stream);

#endif
