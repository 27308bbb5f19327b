/* Encodes the slots of untimed calls, of which one may stand for many fused calls. */
#include <string.h>

#include "core/format/encoder/encoder_bulk.h"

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

/* How far the fast loop has come. */
struct progress {
    uint16_t *symbol;
    uint64_t depth;
    int64_t spared;
};

/* Adds the exits that a counted slot implies, and returns where its own events go. */
static inline uint16_t *put_exits(uint16_t *symbol, uint64_t exits)
{
    __builtin_memset(symbol, EVENT_EXIT, FEW_EXITS * sizeof *symbol);
    return symbol + exits;
}

/* Copies fused calls that have been encoded before, and returns the first slot that it has left.
 * Nearly all counted slots are of this kind, so the loop has few enough values to keep them all in
 * registers. */
static __attribute__((noinline)) const uint64_t *
copy_fused(const struct encoder *encoder, const struct encoder_stream *stream, const uint64_t *slot,
           const uint64_t *end, struct progress *progress)
{
    const struct fused_events *all = (const void *)encoder->fused.data;
    uint64_t count = encoder->fused.bytes / sizeof *all, room = stream->capacity - FUSED_OPENINGS;
    const uint16_t *full = encoder->symbols + CHUNK_EVENTS_TARGET;
    uint32_t *frames = stream->frames;
    struct progress now = *progress;
    for (; slot < end && now.symbol < full; slot++) {
        prefetch_past(slot);
        /* A slot that is not counted gives a depth beyond any stack. */
        uint64_t parent = slot_counted_depth(*slot), exits = now.depth - parent;
        uint64_t id = (*slot >> SLOT_VALUE_SHIFT) - fused_address(0);
        if (SELDOM(exits > FEW_EXITS) || SELDOM(id >= count))
            break;
        const struct fused_events *fused = &all[id];
        uint64_t base = parent - fused->popped, events = fused->count, pushed = fused->pushed;
        if (SELDOM(base >= room) || SELDOM(events == 0))
            break;
        now.spared += fused->spared;
        now.depth = base + pushed;
        now.symbol = put_exits(now.symbol, exits);
        __builtin_memcpy(now.symbol, fused->symbols, sizeof fused->symbols);
        __builtin_memcpy(frames + base, fused->opened, sizeof fused->opened / 2);
        if (SELDOM(pushed > FUSED_OPENINGS / 2))
            __builtin_memcpy(frames + base, fused->opened, sizeof fused->opened);
        now.symbol += events;
    }
    *progress = now;
    return slot;
}

/* The same for single entries to functions that are among the recent addresses. */
static const uint64_t *copy_entries(const struct encoder *encoder,
                                    const struct encoder_stream *stream, const uint64_t *slot,
                                    const uint64_t *end, struct progress *progress)
{
    struct progress now = *progress;
    for (; slot < end && now.symbol < encoder->symbols + CHUNK_EVENTS_TARGET; slot++) {
        prefetch_past(slot);
        uint64_t parent = slot_counted_depth(*slot), recent = recent_for(encoder, *slot);
        if (now.depth - parent > FEW_EXITS || parent >= stream->capacity - FUSED_OPENINGS ||
            (recent ^ *slot) >> SLOT_VALUE_SHIFT || recent == 0)
            break;
        now.symbol = put_exits(now.symbol, now.depth - parent);
        *now.symbol++ = (uint16_t)recent;
        stream->frames[parent] = frame_of((uint16_t)recent) + 1;
        now.depth = parent + 1;
    }
    *progress = now;
    return slot;
}

size_t encoder_take_counted(struct encoder *encoder, struct encoder_stream *stream,
                            const uint64_t *slots, size_t count)
{
    uint16_t *first = encoder->symbols + encoder->count;
    struct progress progress = {first, stream->depth, 0};
    const uint64_t *end = slots + count;
    const uint64_t *next = slot_is_fused(*slots)
                               ? copy_fused(encoder, stream, slots, end, &progress)
                               : copy_entries(encoder, stream, slots, end, &progress);
    uint32_t events = (uint32_t)(progress.symbol - first);
    __builtin_memset(&encoder->times[encoder->count], TIME_UNTIMED, events);
    counting_cost_add(&encoder->counting, (size_t)(next - slots),
                      (events + progress.depth - stream->depth) / 2, progress.spared);
    stream->depth = (uint32_t)progress.depth;
    encoder->count += events;
    encoder->counted_events += events;
    encoder->calls_and_exits += events;
    return (size_t)(next - slots);
}
