/* Encodes the slots of untimed calls, of which one may stand for many fused calls. */
#include <string.h>

#include "core/format/encoder_bulk.h"

enum { FEW_EXITS = 8 };

void encoder_accept_fused_calls(struct encoder *encoder, fused_calls_finder *find)
{
    encoder->find_fused = find;
}

static bool remember_fused(struct encoder *encoder, uint32_t id, const struct fused_events *events)
{
    struct fused_events *item = buffer_item(&encoder->fused, id, sizeof *events);
    if (item)
        *item = *events;
    return item != NULL;
}

enum encoder_status encoder_put_fused(struct encoder *encoder, struct encoder_stream *stream,
                                      uint32_t id)
{
    struct fused_calls calls;
    if (!encoder->find_fused || !encoder->find_fused(encoder->ids.context, id, &calls))
        return ENCODER_BAD_SLOTS;
    struct fused_events events = {.count = (uint8_t)calls.count};
    uint32_t first_depth = stream->depth, lowest_depth = stream->depth;
    bool can_be_copied = true;
    for (uint32_t i = 0; i < calls.count; i++) {
        enum encoder_status status =
            encoder_put_call(encoder, stream, slot_untimed(SLOT_CALL, calls.events[i]));
        if (status != ENCODER_OK)
            return status;
        events.symbols[i] = encoder->symbols[encoder->count - 1];
        can_be_copied &= events.symbols[i] != EVENT_ENTER_WIDE;
        lowest_depth = stream->depth < lowest_depth ? stream->depth : lowest_depth;
    }
    events.popped = (uint8_t)(first_depth - lowest_depth);
    events.pushed = (uint8_t)(stream->depth - lowest_depth);
    if (events.pushed > FUSED_OPENINGS)
        return ENCODER_BAD_SLOTS;
    memcpy(events.opened, stream->frames + lowest_depth, events.pushed * sizeof *events.opened);
    events.spared = counting_cost_spared_by(calls.count, events.popped, events.pushed);
    counting_cost_add(&encoder->counting, 1, (calls.count + events.pushed - events.popped) / 2,
                      events.spared);
    return !can_be_copied || remember_fused(encoder, id, &events) ? ENCODER_OK : ENCODER_NO_MEMORY;
}

/* Most series are short, and need only the first half of each array. */
static inline void copy_fused(const struct fused_events *fused, uint16_t *restrict symbols,
                              uint32_t *restrict frames, bool is_long)
{
    __builtin_memcpy(symbols, fused->symbols, sizeof fused->symbols / 2);
    __builtin_memcpy(frames, fused->opened, sizeof fused->opened / 2);
    if (SELDOM(is_long)) {
        __builtin_memcpy(symbols, fused->symbols, sizeof fused->symbols);
        __builtin_memcpy(frames, fused->opened, sizeof fused->opened);
    }
}

size_t encoder_take_counted(struct encoder *encoder, struct encoder_stream *stream,
                            const uint64_t *slots, size_t count)
{
    const struct fused_events *all_fused = (const void *)encoder->fused.data;
    size_t fused_count = encoder->fused.bytes / sizeof *all_fused;
    uint32_t *frames = stream->frames;
    uint32_t room = stream->capacity - FUSED_OPENINGS;
    uint32_t depth = stream->depth;
    int64_t spared = 0;
    size_t at = encoder->count;
    size_t done = 0;
    for (; done < count && at < CHUNK_EVENTS_TARGET && slot_is_counted(slots[done]); done++) {
        prefetch_past(slots + done);
        uint64_t slot = slots[done];
        uint32_t parent = slot_counted_depth(slot);
        if (SELDOM(depth - parent > FEW_EXITS) || SELDOM(parent >= room))
            break;
        __builtin_memset(&encoder->symbols[at], EVENT_EXIT, FEW_EXITS * sizeof(uint16_t));
        uint16_t *symbols = &encoder->symbols[at + depth - parent];
        uint64_t id = (slot >> SLOT_VALUE_SHIFT) - fused_address(0);
        if (id < fused_count) {
            const struct fused_events *fused = &all_fused[id];
            uint32_t events = fused->count, base = parent - fused->popped, pushed = fused->pushed;
            if (SELDOM(events == 0) || SELDOM(base > parent))
                break;
            spared += fused->spared;
            at += depth - parent + events;
            depth = base + pushed;
            copy_fused(fused, symbols, frames + base,
                       events > FUSED_EVENTS / 2 || pushed > FUSED_OPENINGS / 2);
            continue;
        }
        uint64_t recent = recent_for(encoder, slot);
        if (SELDOM((recent ^ slot) >> SLOT_VALUE_SHIFT) || SELDOM(recent == 0))
            break;
        *symbols = (uint16_t)recent;
        frames[parent] = frame_of((uint16_t)recent) + 1;
        at += depth - parent + 1;
        depth = parent + 1;
    }
    uint32_t events = (uint32_t)at - encoder->count;
    __builtin_memset(&encoder->times[encoder->count], TIME_UNTIMED, events);
    counting_cost_add(&encoder->counting, done, (events + depth - stream->depth) / 2, spared);
    stream->depth = depth;
    encoder->count += events;
    encoder->counted_events += events;
    encoder->calls_and_exits += events;
    return done;
}
