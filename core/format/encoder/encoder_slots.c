/* Turns slots of every kind into events, one at a time. */
#include "core/format/encoder/encoder_bulk.h"

enum { SYMBOL_LIMIT = 1 << 16 };

static void put_untimed(struct encoder *encoder, uint32_t symbol)
{
    encoder->symbols[encoder->count] = (uint16_t)symbol;
    encoder->times[encoder->count++] = TIME_UNTIMED;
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

void encoder_put_spared(struct encoder *encoder, const struct encoder_stream *stream)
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
        encoder_put_spared(encoder, stream);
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

enum encoder_status encoder_put_slots(struct encoder *encoder, struct encoder_stream *stream,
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

void encoder_put_idle(struct encoder *encoder, struct encoder_stream *stream,
                      struct idle_stretch idle)
{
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
}
