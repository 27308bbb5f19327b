#include "core/format/encoder/encoder.h"

#include "core/base/memory.h"
#include "core/format/encoder/encoder_bulk.h"
#include "core/format/records.h"

enum { ARGUMENTS_TARGET_BYTES = 1 << 20 };

void encoder_forget_addresses(struct encoder *encoder)
{
    address_ids_forget(&encoder->ids);
    encoder->fused.bytes = 0;
}

uint32_t encoder_id_of(struct encoder *encoder, uint64_t address)
{
    return address_ids_get(&encoder->ids, address);
}

bool encoder_learn_addresses(struct encoder *encoder, const struct encoder *from)
{
    return address_ids_learn(&encoder->ids, &from->ids);
}

struct encoder *encoder_create(function_resolver *resolve, void *context)
{
    struct encoder *encoder = memory_resize(NULL, 0, sizeof *encoder);
    if (!encoder)
        return NULL;
    address_ids_init(&encoder->ids, resolve, context);
    if (!compressor_init(&encoder->compressor)) {
        encoder_destroy(encoder);
        return NULL;
    }
    return encoder;
}

void encoder_destroy(struct encoder *encoder)
{
    if (!encoder)
        return;
    address_ids_deinit(&encoder->ids);
    compressor_deinit(&encoder->compressor);
    buffer_deinit(&encoder->fused);
    buffer_deinit(&encoder->counting.functions);
    buffer_deinit(&encoder->arguments);
    buffer_deinit(&encoder->spans);
    buffer_deinit(&encoder->packed_times);
    buffer_deinit(&encoder->payload);
    memory_resize(encoder, sizeof *encoder, 0);
}

ZSTD_CCtx *encoder_zstd(struct encoder *encoder)
{
    return encoder->compressor.zstd;
}

/* Makes sure that the stack has room above its top for a whole group of entries. */
static bool make_stack_room(struct encoder_stream *stream)
{
    if (stream->depth + 1 + GROUP_SLOTS < stream->capacity)
        return true;
    uint32_t capacity = stream->capacity ? stream->capacity * 2 : 4 * GROUP_SLOTS;
    uint32_t *frames =
        memory_resize(stream->frames, stream->capacity * sizeof *frames, capacity * sizeof *frames);
    if (!frames)
        return false;
    stream->frames = frames;
    stream->capacity = capacity;
    return true;
}

bool encoder_stream_push(struct encoder_stream *stream, uint32_t frame)
{
    if (!make_stack_room(stream))
        return false;
    stream->frames[stream->depth++] = frame;
    return true;
}

bool encoder_stream_copy(struct encoder_stream *stream, const struct encoder_stream *from)
{
    struct encoder_stream copy = *from;
    copy.frames = stream->frames;
    copy.capacity = stream->capacity;
    copy.words = stream->words;
    copy.words.bytes = copy.depth = 0;
    *stream = copy;
    for (uint32_t i = 0; i < from->depth; i++)
        if (!encoder_stream_push(stream, from->frames[i]))
            return false;
    if (from->words.bytes)
        buffer_put(&stream->words, from->words.data, from->words.bytes);
    return !stream->words.failed;
}

void encoder_stream_deinit(struct encoder_stream *stream)
{
    if (stream->frames)
        memory_resize(stream->frames, stream->capacity * sizeof *stream->frames, 0);
    buffer_deinit(&stream->words);
    *stream = (struct encoder_stream){0};
}

/* A new thread's time starts at its first stamp, or with the epoch if that has no stamp yet. */
static uint64_t first_ticks(const struct encoder_stream *stream, const uint64_t *ring_buffer,
                            uint32_t mask, uint32_t cursor)
{
    uint64_t epoch = stream->epoch;
    uint64_t stretch_ticks = 0; /* stalls and waits that lead up to the stamp */
    for (uint32_t position = stream->position; position != cursor; position++) {
        uint64_t slot = ring_buffer[position & mask];
        if (!(slot & SLOT_UNTIMED_BIT))
            return (epoch << EPOCH_SHIFT | (slot & SLOT_LOW_MASK)) - stretch_ticks;
        if ((slot & SLOT_LOW_MASK) == SLOT_STALL || (slot & SLOT_LOW_MASK) == SLOT_WAIT)
            stretch_ticks += slot >> SLOT_VALUE_SHIFT;
        if ((slot & SLOT_LOW_MASK) == SLOT_EPOCH)
            epoch = slot >> SLOT_VALUE_SHIFT;
    }
    return epoch << EPOCH_SHIFT;
}

static void mark_run_start(struct encoder *encoder, uint64_t ticks)
{
    encoder->last_run =
        (struct run_start){encoder->count, encoder->counted_events,  encoder->calls_and_exits,
                           ticks,          encoder->arguments.bytes, encoder->spans.bytes};
}

static void begin_run(struct encoder *encoder, const struct encoder_stream *stream)
{
    mark_run_start(encoder, stream->ticks);
    encoder->history.is_current = false;
    put_event(encoder, EVENT_RUN, 0);
    put_argument(encoder, 3 + (uint64_t)stream->depth);
    put_argument(encoder, stream->thread);
    put_argument(encoder, stream->ticks);
    put_argument(encoder, stream->stack_id);
    for (uint32_t i = 0; i < stream->depth; i++)
        put_argument(encoder, stream->frames[i]);
    if (stream->fence_ticks)
        put_value(encoder, EVENT_FENCE, stream->fence_ticks);
    if (stream->labels)
        put_value(encoder, EVENT_LABELS, stream->labels);
}

static enum encoder_status end_run(struct encoder *encoder, const struct encoder_stream *stream)
{
    encoder_put_spared(encoder, stream);
    put_event(encoder, EVENT_RUN_END, 0);
    put_argument(encoder, 2);
    put_argument(encoder, stream->position);
    put_argument(encoder, stream->epoch);
    uint64_t start_ticks = encoder->last_run.ticks;
    record_write(&encoder->spans, CHUNK_SPANS,
                 &(struct span_record){stream->thread, start_ticks, stream->ticks - start_ticks});
    return encoder->arguments.failed || encoder->spans.failed ? ENCODER_NO_MEMORY : ENCODER_OK;
}

enum encoder_status encoder_add_run(struct encoder *encoder, struct encoder_stream *stream,
                                    const uint64_t *ring_buffer, uint32_t buffer_slots,
                                    uint32_t cursor)
{
    mark_run_start(encoder, stream->ticks);
    if (stream->position == cursor || encoder_is_full(encoder))
        return ENCODER_OK;
    if (cursor - stream->position > buffer_slots)
        return ENCODER_BAD_SLOTS;
    if (!make_stack_room(stream))
        return ENCODER_NO_MEMORY;
    if (stream->ticks == 0)
        stream->ticks = first_ticks(stream, ring_buffer, buffer_slots - 1, cursor);

    begin_run(encoder, stream);
    while (stream->position != cursor && encoder->count < CHUNK_EVENTS_TARGET) {
        uint32_t left = cursor - stream->position;
        uint32_t index = stream->position & (buffer_slots - 1);
        uint32_t count = left < buffer_slots - index ? left : buffer_slots - index;
        enum encoder_status status = encoder_put_slots(encoder, stream, ring_buffer + index, count);
        if (status != ENCODER_OK)
            return status;
    }
    return end_run(encoder, stream);
}

enum encoder_status encoder_add_idle(struct encoder *encoder, struct encoder_stream *stream,
                                     struct idle_stretch idle)
{
    begin_run(encoder, stream);
    encoder_put_idle(encoder, stream, idle);
    return end_run(encoder, stream);
}

struct event_block encoder_last_run(const struct encoder *encoder, struct hook_costs costs)
{
    struct run_start start = encoder->last_run;
    struct cursor arguments = cursor_over(buffer_span(&encoder->arguments));
    cursor_take(&arguments, start.argument_bytes);
    return (struct event_block){encoder->count - start.count, encoder->symbols + start.count,
                                encoder->times + start.count,
                                (struct span){arguments.at, arguments.left}, costs};
}

void encoder_drop_last_run(struct encoder *encoder)
{
    encoder->count = encoder->last_run.count;
    encoder->counted_events = encoder->last_run.counted_events;
    encoder->calls_and_exits = encoder->last_run.calls_and_exits;
    encoder->arguments.bytes = encoder->last_run.argument_bytes;
    encoder->spans.bytes = encoder->last_run.span_bytes;
}

struct counting_cost *encoder_counting_cost(struct encoder *encoder)
{
    return &encoder->counting;
}

uint32_t encoder_recent_id(const struct encoder *encoder, uint64_t address)
{
    uint64_t recent = encoder->ids.recent[address_ids_recent_index(address)];
    return address && recent >> SLOT_VALUE_SHIFT == address
               ? (uint16_t)recent - (uint32_t)EVENT_FIRST_FUNCTION
               : 0;
}

struct span encoder_spans(const struct encoder *encoder)
{
    return buffer_span(&encoder->spans);
}

enum encoder_status encoder_add_slots(struct encoder *encoder, struct encoder_stream *stream,
                                      const uint64_t *slots, uint32_t count, uint32_t *taken)
{
    mark_run_start(encoder, stream->ticks);
    if (encoder_is_full(encoder))
        return ENCODER_OK;
    if (!make_stack_room(stream))
        return ENCODER_NO_MEMORY;
    if (stream->ticks == 0)
        stream->ticks = stream->epoch << EPOCH_SHIFT;
    uint32_t position = stream->position;
    begin_run(encoder, stream);
    enum encoder_status status = encoder_put_slots(encoder, stream, slots + *taken, count - *taken);
    *taken += stream->position - position;
    stream->position = position;
    return status == ENCODER_OK ? end_run(encoder, stream) : status;
}

enum encoder_status encoder_add_slot(struct encoder *encoder, struct encoder_stream *stream,
                                     uint64_t slot)
{
    return encoder_add_slots(encoder, stream, &slot, 1, &(uint32_t){0});
}

/* A slot that announces an epoch gives no event, so the slots that would exactly fill a chunk may
 * fall short. A chunk therefore counts as full a little before its target. */
bool encoder_is_full(const struct encoder *encoder)
{
    return encoder->count >= CHUNK_EVENTS_TARGET - CHUNK_EVENTS_TARGET / 16 ||
           encoder->arguments.bytes >= ARGUMENTS_TARGET_BYTES;
}
