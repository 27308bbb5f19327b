/* Encodes value events. The slots of an event's words come first, and its last slot says what they
 * are. */
#include "core/format/encoder_bulk.h"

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
    memset(encoder->latest_values, 0, sizeof encoder->latest_values);
    const uint32_t *costs = encoder->value_costs.of_kind;
    if (!costs[VALUES_ARGUMENTS] && !costs[VALUES_ALLOCATION])
        return;
    put_symbol(encoder, EVENT_VALUE_COSTS);
    buffer_put_varint(&encoder->arguments, COMMON_VALUE_KINDS);
    for (size_t kind = 0; kind < COMMON_VALUE_KINDS; kind++)
        buffer_put_varint(&encoder->arguments, costs[kind]);
}

static inline uint8_t *store_difference(uint8_t *out, uint64_t *earlier, uint64_t word)
{
    uint64_t difference = word - *earlier;
    *earlier = word;
    return varint_store(out, difference << 1 ^ -(difference >> 63));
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
    encoder->latest_values[kind] = (struct latest_values){may_recur ? slot : 0, earlier};
    return true;
}

/* The fast loop. It takes whole events for as long as each is like the latest of its kind, and has
 * one slot for each word. */
static size_t take_recurring(struct encoder *encoder, const uint64_t *slots, size_t count)
{
    enum { MOST_SLOTS = 64, ROOM_BYTES = MOST_SLOTS * VARINT_MAX_BYTES };
    struct buffer *arguments = &encoder->arguments;
    if (SELDOM(arguments->capacity - arguments->bytes < ROOM_BYTES) &&
        !buffer_reserve(arguments, ROOM_BYTES))
        return 0;
    const uint64_t *word = slots, *end = slots + (count < MOST_SLOTS ? count : MOST_SLOTS);
    uint8_t *const start = arguments->data + arguments->bytes, *out = start;
    uint32_t at = encoder->count;
    prefetch_past(slots);
    for (const uint64_t *last = slots; last < end; last++) {
        if ((uint16_t)*last == slot_untimed(SLOT_WORD, 0))
            continue;
        uint32_t kind = slot_values_kind(*last);
        struct latest_values latest = encoder->latest_values[kind];
        if (*last != latest.slot || !slot_ends_values(*last) ||
            SELDOM(last - word != slot_values_count(*last) || at >= CHUNK_EVENTS_TARGET))
            break;
        *out++ = (uint8_t)(last - word);
        for (; word < last; word++)
            out = store_difference(out, latest.row++, *word >> SLOT_VALUE_SHIFT);
        encoder->symbols[at] = (uint16_t)(EVENT_VALUES_AGAIN + kind);
        encoder->times[at++] = 0;
        word++;
    }
    encoder->count = at;
    arguments->bytes += (size_t)(out - start);
    encoder->number_bytes += (size_t)(out - start);
    return (size_t)(word - slots);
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
                      ? take_recurring(encoder, slots, count)
                      : 0;
    return done ? done : take_any(encoder, stream, slots, count);
}
