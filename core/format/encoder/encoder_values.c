/* Encodes value events. The slots of an event's words come first, and its last slot says what they
 * are. */
#include "core/format/encoder/encoder_bulk.h"

/* In the place of a count of words, for an event that the fast loop cannot take. */
#define NEVER_AGAIN UINT32_MAX

/* The runtime measures a call with three numbers and a result, and an allocation. The other costs
 * are in proportion to those and to a timed call's. A detour mostly has a system call, after which
 * the processor mispredicts returns. */
void encoder_take_value_costs(struct encoder *encoder, const struct live_header *header)
{
    uint32_t values = header->values_cost, watch = header->watch_cost;
    uint32_t clock = values || watch ? header->inner_cost + header->outer_cost : 0;
    encoder->value_costs = (struct value_costs){{
        [VALUES_ARGUMENTS] = values - values / 3,
        [VALUES_RESULT] = values / 3,
        [VALUES_ALLOCATION] = watch,
        [VALUES_FREE] = watch,
        [VALUES_LOCK_WAIT] = watch,
        [VALUES_IO] = 2 * watch + 5 * clock,
        [VALUES_QUIET_CALL] = watch + watch / 2,
        [VALUES_DETOUR] = 4 * clock,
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
        encoder->latest_values[kind] =
            (struct latest_values){.count = NEVER_AGAIN, .successor = encoder->latest_values};
    encoder->previous_values = encoder->latest_values;
    const uint32_t *costs = encoder->value_costs.of_kind;
    if (!costs[VALUES_ARGUMENTS] && !costs[VALUES_ALLOCATION])
        return;
    put_symbol(encoder, EVENT_VALUE_COSTS);
    buffer_put_varint(&encoder->arguments, COMMON_VALUE_KINDS);
    for (size_t kind = 0; kind < COMMON_VALUE_KINDS; kind++)
        buffer_put_varint(&encoder->arguments, costs[kind]);
}

static inline uint64_t take_difference(uint64_t *earlier, uint64_t word)
{
    uint64_t difference = word - *earlier;
    *earlier = word;
    return difference << 1 ^ -(difference >> 63);
}

/* Whether a difference takes one byte or two is often a matter of chance, so no branch asks. The
 * bytes are gathered first, since later loads may have to wait until a store's address is known. */
static inline uint8_t *store_differences(uint8_t *out, uint64_t *row, const uint64_t *slots,
                                         size_t count)
{
    uint64_t gathered = 0, bits = 0;
    size_t i = 0;
    /* A call site seldom changes. */
    if (count && slots[0] >> SLOT_VALUE_SHIFT == row[0]) {
        i = 1;
        bits = 8;
    }
    for (; i < count; i++) {
        uint64_t value = take_difference(&row[i], slots[i] >> SLOT_VALUE_SHIFT);
        if (SELDOM(value >> 14 || bits > 48)) {
            memcpy(out, &gathered, sizeof gathered);
            out = varint_store(out + bits / 8, value);
            gathered = bits = 0;
            continue;
        }
        uint64_t is_long = (value + 0x3f80) >> 14;
        gathered |= (value + (value & ~(uint64_t)0x7f) + (is_long << 7)) << bits;
        bits += 8 + 8 * is_long;
    }
    memcpy(out, &gathered, sizeof gathered);
    return out + bits / 8;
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
        out = varint_store(out,
                           i < HISTORY_WORDS ? take_difference(&earlier[i], words[i]) : words[i]);
    arguments->bytes = (size_t)(out - arguments->data);
    put_symbol(encoder, EVENT_VALUES);
    bool may_recur = kind < COMMON_VALUE_KINDS && count <= HISTORY_WORDS;
    struct latest_values *latest = &encoder->latest_values[kind];
    *latest =
        (struct latest_values){slot, earlier, may_recur ? count : NEVER_AGAIN, latest->successor};
    return true;
}

enum { MOST_SLOTS_AT_ONCE = 1024 };

/* What changes in the fast loop. The other variables stay in memory, which leaves these their
 * registers. */
struct progress {
    const uint64_t *next;
    uint8_t *out;
    size_t at;
    uint64_t last_low;
};

static inline bool take_timed(struct encoder *encoder, struct encoder_stream *stream,
                              struct progress *now)
{
    uint64_t slot = *now->next, recent = recent_for(encoder, slot);
    uint64_t ticks = (uint16_t)slot - now->last_low;
    uint32_t depth = stream->depth;
    if (SELDOM((recent ^ slot) >> SLOT_VALUE_SHIFT || ticks >= TIME_UNTIMED))
        return false;
    if ((uint16_t)recent == EVENT_EXIT) {
        if (SELDOM(!depth))
            return false;
        stream->depth = depth - 1;
    } else {
        if (SELDOM(depth + 1 >= stream->capacity))
            return false;
        stream->frames[depth] = frame_of((uint16_t)recent);
        stream->depth = depth + 1;
    }
    encoder->symbols[now->at] = (uint16_t)recent;
    encoder->times[now->at++] = (uint8_t)ticks;
    encoder->calls_and_exits++;
    now->last_low += ticks;
    now->next++;
    return true;
}

/* Returns the event that begins at `next` if it is like the latest of its kind and has one slot for
 * each word, and otherwise NULL. */
static __attribute__((noinline)) struct latest_values *
find_recurring(struct encoder *encoder, const uint64_t *next, const uint64_t *end)
{
    const uint64_t *final = next;
    while ((uint16_t)*final == slot_untimed(SLOT_WORD, 0) && final + 1 < end)
        final++;
    struct latest_values *latest = &encoder->latest_values[slot_values_kind(*final)];
    return *final == latest->slot && (size_t)(final - next) == latest->count ? latest : NULL;
}

/* The fast loop. It takes recurring events, and the common slots that lie between them. An event's
 * words lie right before its last slot, so a good guess at the event spares the search for that. */
static __attribute__((noinline)) size_t take_recurring(struct encoder *encoder,
                                                       struct encoder_stream *stream,
                                                       const uint64_t *slots, size_t count)
{
    struct buffer *arguments = &encoder->arguments;
    uint8_t *start = buffer_reserve(arguments, MOST_SLOTS_AT_ONCE * VARINT_MAX_BYTES);
    uint64_t epoch_ticks = stream->epoch << EPOCH_SHIFT;
    struct progress now = {slots, start, encoder->count, stream->ticks - epoch_ticks};
    size_t room = start && now.at < CHUNK_EVENTS_TARGET ? CHUNK_EVENTS_TARGET - now.at : 0;
    room = room < MOST_SLOTS_AT_ONCE ? room : MOST_SLOTS_AT_ONCE;
    const uint64_t *end = slots + (count < room ? count : room);
    struct latest_values *previous = encoder->previous_values;
    while (now.next < end) {
        if (!(*now.next & SLOT_UNTIMED_BIT)) {
            if (!take_timed(encoder, stream, &now))
                break;
            continue;
        }
        struct latest_values *latest = previous->successor;
        if (SELDOM(latest->count >= (size_t)(end - now.next) ||
                   now.next[latest->count] != latest->slot)) {
            if (*now.next == slot_untimed(SLOT_DEPTH, stream->depth)) {
                now.next++;
                continue;
            }
            if (!(latest = find_recurring(encoder, now.next, end)))
                break;
            previous->successor = latest;
        }
        previous = latest;
        prefetch_past(now.next);
        encoder->symbols[now.at] = (uint16_t)(EVENT_VALUES_AGAIN + slot_values_kind(latest->slot));
        encoder->times[now.at++] = 0;
        size_t words = latest->count;
        now.out = store_differences(now.out, latest->row, now.next, words);
        now.next += words + 1;
    }
    encoder->previous_values = previous;
    stream->ticks = epoch_ticks + now.last_low;
    encoder->count = (uint32_t)now.at;
    arguments->bytes += (size_t)(now.out - start);
    encoder->number_bytes += (size_t)(now.out - start);
    return (size_t)(now.next - slots);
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
