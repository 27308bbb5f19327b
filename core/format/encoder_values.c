/* Encodes value events. The slots of an event's words come first, and its last slot says what they
 * are. */
#include "core/format/encoder_bulk.h"

/* In the place of a count of words, for an event that the fast loop cannot take. */
#define NEVER_AGAIN UINT32_MAX

/* The runtime measures a call with three numbers and a result, and an allocation. The other costs
 * are in proportion to those. An I/O operation also reads the clock twice. */
void encoder_take_value_costs(struct encoder *encoder, const struct live_header *header)
{
    uint32_t values = header->values_cost, watch = header->watch_cost;
    uint32_t clock = watch ? header->inner_cost + header->outer_cost : 0;
    encoder->value_costs = (struct value_costs){{
        [VALUES_ARGUMENTS] = values - values / 3,
        [VALUES_RESULT] = values / 3,
        [VALUES_ALLOCATION] = watch,
        [VALUES_FREE] = watch,
        [VALUES_LOCK_WAIT] = watch,
        [VALUES_IO] = 2 * watch + clock,
        [VALUES_QUIET_CALL] = watch,
    }};
}

static void put_symbol(struct encoder *encoder, uint32_t symbol)
{
    encoder->symbols[encoder->count] = (uint16_t)symbol;
    encoder->times[encoder->count++] = 0;
}

/* For the first value event of a run. */
static void open_history(struct encoder *encoder)
{
    for (size_t kind = 0; kind < VALUE_EVENT_KINDS; kind++)
        encoder->latest_values[kind].count = NEVER_AGAIN;
    const uint32_t *costs = encoder->value_costs.of_kind;
    if (!costs[VALUES_ARGUMENTS] && !costs[VALUES_ALLOCATION])
        return;
    put_symbol(encoder, EVENT_VALUE_COSTS);
    buffer_put_varint(&encoder->arguments, COMMON_VALUE_KINDS);
    for (size_t kind = 0; kind < COMMON_VALUE_KINDS; kind++)
        buffer_put_varint(&encoder->arguments, costs[kind]);
}

/* Whether a difference takes one byte or two is often a matter of chance, so no branch asks. */
static inline uint8_t *store_difference(uint8_t *out, uint64_t *earlier, uint64_t word)
{
    uint64_t difference = word - *earlier, value = difference << 1 ^ -(difference >> 63);
    *earlier = word;
    if (SELDOM(value >> 14))
        return varint_store(out, value);
    uint64_t is_long = value >= 0x80;
    uint16_t bytes = (uint16_t)(value + (value & ~(uint64_t)0x7f) + is_long * 0x80);
    memcpy(out, &bytes, sizeof bytes);
    return out + 1 + is_long;
}

static bool put_values(struct encoder *encoder, uint64_t slot, const uint64_t *words)
{
    uint64_t address = slot >> SLOT_VALUE_SHIFT;
    uint32_t count = slot_values_count(slot), kind = slot_values_kind(slot);
    uint32_t function = address ? encoder_recent_id(encoder, address) : 0;
    if (address && !function)
        function = address_ids_get(&encoder->ids, address);
    if (!encoder->history.is_current)
        open_history(encoder);
    struct buffer *arguments = &encoder->arguments;
    uint8_t *out = buffer_reserve(arguments, (3 + (size_t)count) * VARINT_MAX_BYTES);
    if (!out || (address && !function))
        return false;
    out = varint_store(varint_store(varint_store(out, 2 + count), kind), function);
    uint64_t *earlier = value_history_row(&encoder->history, kind, function);
    for (uint32_t i = 0; i < count; i++)
        out = i < HISTORY_WORDS ? store_difference(out, &earlier[i], words[i])
                                : varint_store(out, words[i]);
    arguments->bytes = (size_t)(out - arguments->data);
    put_symbol(encoder, EVENT_VALUES);
    bool may_recur = kind < COMMON_VALUE_KINDS && count <= HISTORY_WORDS;
    encoder->latest_values[kind] =
        (struct latest_values){slot, earlier, may_recur ? count : NEVER_AGAIN, 0};
    return true;
}

/* The fast loop. It takes whole events for as long as each is like the latest of its kind, and has
 * one slot for each word. It also takes the common slots that lie between such events. */
static size_t take_recurring(struct encoder *encoder, struct encoder_stream *stream,
                             const uint64_t *slots, size_t count)
{
    enum { MOST_SLOTS = 1024, ROOM_BYTES = MOST_SLOTS * VARINT_MAX_BYTES };
    struct buffer *arguments = &encoder->arguments;
    if (SELDOM(arguments->capacity - arguments->bytes < ROOM_BYTES) &&
        !buffer_reserve(arguments, ROOM_BYTES))
        return 0;
    size_t at = encoder->count, calls_and_exits = 0;
    count = count < CHUNK_EVENTS_TARGET - at ? count : CHUNK_EVENTS_TARGET - at;
    const uint64_t *next = slots, *end = slots + (count < MOST_SLOTS ? count : MOST_SLOTS);
    uint8_t *const start = arguments->data + arguments->bytes, *out = start;
    uint64_t epoch_ticks = stream->epoch << EPOCH_SHIFT, last = stream->ticks - epoch_ticks;
    uint32_t depth = stream->depth, capacity = stream->capacity, *frames = stream->frames;
    struct latest_values *previous = &encoder->latest_values[encoder->previous_kind];
    while (next < end) {
        uint64_t low = (uint16_t)*next;
        if (low <= SLOT_LOW_MASK) {
            uint64_t recent = recent_for(encoder, *next);
            uint32_t next_depth = depth + ((uint16_t)recent == EVENT_EXIT ? UINT32_MAX : 1);
            if (SELDOM((recent ^ *next) >> SLOT_VALUE_SHIFT || low < last ||
                       next_depth >= capacity))
                break;
            if (SELDOM(low - last >= TIME_UNTIMED))
                out = varint_store(out, low - last);
            encoder->symbols[at] = (uint16_t)recent;
            encoder->times[at++] =
                low - last < TIME_UNTIMED ? (uint8_t)(low - last) : TIME_IN_ARGUMENTS;
            frames[depth] = frame_of((uint16_t)recent);
            depth = next_depth;
            last = low;
            calls_and_exits++;
            next++;
            continue;
        }
        /* An event's words lie right before its last slot, so a good guess spares the search. */
        struct latest_values *latest = &encoder->latest_values[previous->next_kind];
        if (SELDOM(latest->count >= (size_t)(end - next) || next[latest->count] != latest->slot)) {
            if (*next == slot_untimed(SLOT_DEPTH, depth)) {
                next++;
                continue;
            }
            const uint64_t *final = next;
            while ((uint16_t)*final == slot_untimed(SLOT_WORD, 0) && final + 1 < end)
                final++;
            latest = &encoder->latest_values[slot_values_kind(*final)];
            if (*final != latest->slot || (size_t)(final - next) != latest->count)
                break;
            previous->next_kind = slot_values_kind(*final);
        }
        prefetch_past(next);
        encoder->symbols[at] = (uint16_t)(EVENT_VALUES_AGAIN + previous->next_kind);
        encoder->times[at++] = 0;
        uint64_t *row = latest->row;
        for (const uint64_t *final = next + latest->count; next < final; next++)
            out = store_difference(out, row++, *next >> SLOT_VALUE_SHIFT);
        previous = latest;
        next++;
    }
    encoder->previous_kind = (uint32_t)(previous - encoder->latest_values);
    stream->depth = depth;
    stream->ticks = epoch_ticks + last;
    encoder->count = (uint32_t)at;
    encoder->calls_and_exits += calls_and_exits;
    arguments->bytes += (size_t)(out - start);
    encoder->number_bytes += (size_t)(out - start);
    return (size_t)(next - slots);
}

/* A thread that a signal has interrupted starts its event again, so there may be surplus words in
 * front. Words are missing only where a recovery begins in the middle of an event. */
static __attribute__((noinline)) size_t take_any(struct encoder *encoder,
                                                 struct encoder_stream *stream,
                                                 const uint64_t *slots, size_t count)
{
    size_t held = stream->words.bytes / sizeof(uint64_t), done = 0;
    count = count < MOST_VALUE_WORDS ? count : MOST_VALUE_WORDS;
    if (!buffer_reserve(&stream->words, count * sizeof(uint64_t)))
        return 0;
    uint64_t *words = (uint64_t *)(void *)stream->words.data;
    for (; done < count; done++) {
        uint64_t slot = slots[done];
        if ((uint16_t)slot == slot_untimed(SLOT_WORD, 0)) {
            words[held++] = slot >> SLOT_VALUE_SHIFT;
        } else if ((uint16_t)slot == slot_untimed(SLOT_WORD_TOP, 0)) {
            if (held)
                words[held - 1] |= slot >> SLOT_VALUE_SHIFT << SLOT_VALUE_BITS;
        } else {
            break;
        }
    }
    if (done < count && slot_ends_values(slots[done])) {
        uint32_t wanted = slot_values_count(slots[done]);
        if (wanted <= held && !put_values(encoder, slots[done], words + held - wanted))
            return 0;
        held = 0;
        done++;
    }
    stream->words.bytes = held * sizeof(uint64_t);
    return done;
}

size_t encoder_take_values(struct encoder *encoder, struct encoder_stream *stream,
                           const uint64_t *slots, size_t count)
{
    size_t done = encoder->history.is_current && !stream->words.bytes
                      ? take_recurring(encoder, stream, slots, count)
                      : 0;
    return done ? done : take_any(encoder, stream, slots, count);
}
