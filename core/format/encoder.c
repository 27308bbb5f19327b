#include "core/format/encoder.h"

#include "core/base/memory.h"
#include "core/format/encoder_bulk.h"
#include "core/format/records.h"

enum { ARGUMENTS_TARGET_BYTES = 1 << 20, SYMBOL_LIMIT = 1 << 16 };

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

static void put_untimed(struct encoder *encoder, uint32_t symbol)
{
    encoder->symbols[encoder->count] = (uint16_t)symbol;
    encoder->times[encoder->count++] = TIME_UNTIMED;
}

static void put_event(struct encoder *encoder, uint32_t symbol, uint64_t ticks)
{
    encoder->symbols[encoder->count] = (uint16_t)symbol;
    encoder->times[encoder->count++] = ticks < TIME_UNTIMED ? (uint8_t)ticks : TIME_IN_ARGUMENTS;
    if (ticks >= TIME_UNTIMED)
        buffer_put_varint(&encoder->arguments, ticks);
}

static void put_argument(struct encoder *encoder, uint64_t value)
{
    buffer_put_varint(&encoder->arguments, value);
}

static void put_value(struct encoder *encoder, uint32_t symbol, uint64_t value)
{
    put_event(encoder, symbol, 0);
    put_argument(encoder, 1);
    put_argument(encoder, value);
}

static void put_time(struct encoder *encoder, uint32_t symbol, uint64_t ticks)
{
    put_event(encoder, symbol, ticks);
    put_argument(encoder, 0);
}

static uint64_t advance_by(struct encoder_stream *stream, uint64_t ticks)
{
    if (stream->horizon_ticks && stream->ticks + ticks > stream->horizon_ticks)
        ticks = stream->horizon_ticks > stream->ticks ? stream->horizon_ticks - stream->ticks : 0;
    stream->ticks += ticks;
    return ticks;
}

static void put_wait(struct encoder *encoder, struct encoder_stream *stream, uint64_t ticks,
                     uint64_t kind)
{
    put_event(encoder, EVENT_WAIT, advance_by(stream, ticks));
    put_argument(encoder, kind != WAIT_UNKNOWN);
    if (kind != WAIT_UNKNOWN)
        put_argument(encoder, kind);
}

/* Time never runs backward in a stream, even if the clocks of two cores disagree. */
static uint64_t advance_to(struct encoder_stream *stream, uint64_t slot)
{
    uint64_t ticks = stream->epoch << EPOCH_SHIFT | (slot & SLOT_LOW_MASK);
    uint64_t elapsed = ticks > stream->ticks ? ticks - stream->ticks : 0;
    stream->ticks += elapsed;
    return elapsed;
}

static enum encoder_status push_function(struct encoder *encoder, struct encoder_stream *stream,
                                         uint64_t address, bool untimed)
{
    if (address <= SLOT_MARK || stream->depth >= LIMIT_STACK_FRAMES)
        return ENCODER_BAD_SLOTS;
    uint32_t id = address_ids_get(&encoder->ids, address);
    return id && encoder_stream_push(stream, id * 2 + untimed) ? ENCODER_OK : ENCODER_NO_MEMORY;
}

enum encoder_status encoder_put_call(struct encoder *encoder, struct encoder_stream *stream,
                                     uint64_t slot)
{
    uint64_t address = slot >> SLOT_VALUE_SHIFT;
    bool untimed = slot & SLOT_UNTIMED_BIT;
    uint32_t symbol = EVENT_EXIT;
    if (address != SLOT_EXIT) {
        enum encoder_status status = push_function(encoder, stream, address, untimed);
        if (status != ENCODER_OK)
            return status;
        symbol = stream->frames[stream->depth - 1] / 2 + EVENT_FIRST_FUNCTION;
    } else if (stream->depth == 0) {
        return ENCODER_BAD_SLOTS;
    } else {
        stream->depth--;
    }

    uint32_t stored = symbol < SYMBOL_LIMIT ? symbol : EVENT_ENTER_WIDE;
    if (untimed)
        put_untimed(encoder, stored);
    else
        put_event(encoder, stored, advance_to(stream, slot));
    if (stored == EVENT_ENTER_WIDE) {
        put_argument(encoder, 1);
        put_argument(encoder, symbol - EVENT_FIRST_FUNCTION);
    }
    encoder->calls_and_exits++;
    return ENCODER_OK;
}

static enum encoder_status leave_untimed(struct encoder *encoder, struct encoder_stream *stream,
                                         uint64_t depth)
{
    if (stream->depth > depth + UNTIMED_DEPTH_LIMIT && stream->frames[stream->depth - 1] & 1)
        return ENCODER_BAD_SLOTS;
    for (; stream->depth > depth && stream->frames[stream->depth - 1] & 1; stream->depth--) {
        put_untimed(encoder, EVENT_EXIT);
        encoder->calls_and_exits++;
    }
    return ENCODER_OK;
}

static void put_spared(struct encoder *encoder, const struct encoder_stream *stream)
{
    if (!encoder->counting.fresh.slots)
        return;
    uint32_t depth = stream->depth;
    while (depth && stream->frames[depth - 1] & 1)
        depth--;
    int64_t spared =
        counting_cost_settle(&encoder->counting, depth ? stream->frames[depth - 1] / 2 : 0);
    if (spared)
        put_value(encoder, EVENT_SPARED, format_of_signed(spared));
}

static enum encoder_status retime(struct encoder *encoder, struct encoder_stream *stream,
                                  uint64_t depth)
{
    if (depth > stream->depth)
        return ENCODER_BAD_SLOTS;
    uint64_t count = 0;
    for (; count < depth && stream->frames[depth - 1 - count] & 1; count++)
        stream->frames[depth - 1 - count]--;
    put_event(encoder, EVENT_RETIME, 0);
    put_argument(encoder, 2);
    put_argument(encoder, stream->depth - depth);
    put_argument(encoder, count);
    return ENCODER_OK;
}

/* Encodes one slot of any kind. The fast loops leave all rare slots to this function. */
static enum encoder_status encode_slot(struct encoder *encoder, struct encoder_stream *stream,
                                       uint64_t slot)
{
    uint64_t value = slot >> SLOT_VALUE_SHIFT;
    if (!slot_is_counted(slot))
        put_spared(encoder, stream);
    if (!(slot & SLOT_UNTIMED_BIT)) {
        if (value != SLOT_MARK)
            return encoder_put_call(encoder, stream, slot);
        put_time(encoder, EVENT_MARK, advance_to(stream, slot));
        return ENCODER_OK;
    }

    if (slot_is_counted(slot)) {
        uint32_t depth = slot_counted_depth(slot);
        if (leave_untimed(encoder, stream, depth) != ENCODER_OK || stream->depth != depth)
            return ENCODER_BAD_SLOTS;
        return slot_is_fused(slot) ? encoder_put_fused(encoder, stream, slot_fused_id(slot))
                                   : encoder_put_call(encoder, stream, slot);
    }

    if (slot_is_of_values(slot))
        return encoder_take_values(encoder, stream, &slot, 1) ? ENCODER_OK : ENCODER_NO_MEMORY;

    uint64_t kind = slot & SLOT_LOW_MASK;
    switch (kind) {
    case SLOT_CALL:
        return encoder_put_call(encoder, stream, slot);
    case SLOT_EPOCH:
        stream->epoch = value;
        return ENCODER_OK;
    case SLOT_STALL:
        put_time(encoder, EVENT_STALL, advance_by(stream, value));
        return ENCODER_OK;
    case SLOT_WAIT: {
        uint64_t wait_kind = stream->has_wait_kinds ? value & SLOT_WAIT_KIND_MASK : WAIT_UNKNOWN;
        put_wait(encoder, stream, value - wait_kind, wait_kind);
        return ENCODER_OK;
    }
    case SLOT_SWITCH:
        stream->stack_id = value;
        stream->depth = 0;
        put_value(encoder, EVENT_SWITCH, value);
        return ENCODER_OK;
    case SLOT_SUSPEND: {
        enum encoder_status status = leave_untimed(encoder, stream, value);
        stream->depth = 0;
        put_time(encoder, EVENT_SUSPEND, 0);
        return status;
    }
    case SLOT_LABELS:
        stream->labels = (uint32_t)value;
        put_value(encoder, EVENT_LABELS, value);
        return value <= LIMIT_ID ? ENCODER_OK : ENCODER_BAD_SLOTS;
    case SLOT_GAP:
        put_value(encoder, EVENT_GAP, value);
        return ENCODER_OK;
    case SLOT_DEPTH:
        return leave_untimed(encoder, stream, value);
    case SLOT_RETIME:
        return retime(encoder, stream, value);
    case SLOT_FENCE:
        stream->fence_ticks = value;
        put_value(encoder, EVENT_FENCE, value);
        return ENCODER_OK;
    case SLOT_RESUME:
    case SLOT_RESUME_UNTIMED: {
        enum encoder_status status =
            push_function(encoder, stream, value, kind == SLOT_RESUME_UNTIMED);
        if (status != ENCODER_OK)
            return status;
        put_value(encoder, EVENT_RESUME, stream->frames[stream->depth - 1]);
        return ENCODER_OK;
    }
    default:
        return ENCODER_BAD_SLOTS;
    }
}

/* Advances the stream by up to `count` slots. */
static enum encoder_status encode_slots(struct encoder *encoder, struct encoder_stream *stream,
                                        const uint64_t *slots, size_t count)
{
    for (size_t i = 0; i < count && encoder->count < CHUNK_EVENTS_TARGET;) {
        size_t taken = encoder_take_bulk(encoder, stream, slots + i, count - i);
        if (taken == 0) {
            enum encoder_status status = encode_slot(encoder, stream, slots[i]);
            if (status != ENCODER_OK)
                return status;
            taken = 1;
        }
        i += taken;
        stream->position += (uint32_t)taken;
    }
    return ENCODER_OK;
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
    put_spared(encoder, stream);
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
        enum encoder_status status = encode_slots(encoder, stream, ring_buffer + index, count);
        if (status != ENCODER_OK)
            return status;
    }
    return end_run(encoder, stream);
}

enum encoder_status encoder_add_idle(struct encoder *encoder, struct encoder_stream *stream,
                                     struct idle_stretch idle)
{
    begin_run(encoder, stream);
    const uint64_t waits[] = {
        [WAIT_UNKNOWN] = idle.wait_ticks - idle.wait_parts.blocked - idle.wait_parts.preempted,
        [WAIT_BLOCKED] = idle.wait_parts.blocked,
        [WAIT_PREEMPTED] = idle.wait_parts.preempted,
    };
    for (unsigned kind = WAIT_UNKNOWN; kind <= WAIT_PREEMPTED; kind++)
        if (waits[kind])
            put_wait(encoder, stream, waits[kind], kind);
    if (idle.stall_ticks)
        put_time(encoder, EVENT_STALL, advance_by(stream, idle.stall_ticks));
    if (idle.until_ticks > stream->ticks) {
        put_time(encoder, EVENT_MARK, idle.until_ticks - stream->ticks);
        stream->ticks = idle.until_ticks;
    }
    if (idle.suspends)
        put_time(encoder, EVENT_SUSPEND, 0);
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
    enum encoder_status status = encode_slots(encoder, stream, slots + *taken, count - *taken);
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
