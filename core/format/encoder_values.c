/* Encodes value events. The slots of an event's words come first, and its last slot says what they
 * are. */
#include "core/format/encoder_bulk.h"

static bool put_values(struct encoder *encoder, uint64_t slot, const uint64_t *words)
{
    uint64_t address = slot >> SLOT_VALUE_SHIFT;
    uint32_t count = slot_values_count(slot), kind = slot_values_kind(slot);
    uint32_t function = address ? encoder_recent_id(encoder, address) : 0;
    if (address && !function)
        function = address_ids_get(&encoder->ids, address);
    struct buffer *arguments = &encoder->arguments;
    uint8_t *out = buffer_reserve(arguments, (3 + (size_t)count) * VARINT_MAX_BYTES);
    if (!out || (address && !function))
        return false;
    out = varint_store(varint_store(varint_store(out, 2 + count), kind), function);
    uint64_t *earlier = value_history_row(&encoder->history, kind, function);
    uint32_t i = 0;
    for (; i < count && i < HISTORY_WORDS; i++) {
        uint64_t difference = words[i] - earlier[i];
        earlier[i] = words[i];
        out = varint_store(out, difference << 1 ^ -(difference >> 63));
    }
    for (; i < count; i++)
        out = varint_store(out, words[i]);
    arguments->bytes = (size_t)(out - arguments->data);
    encoder->symbols[encoder->count] = EVENT_VALUES;
    encoder->times[encoder->count++] = 0;
    return true;
}

/* A thread that a signal has interrupted starts its event again, so there may be surplus words in
 * front. Words are missing only where a recovery begins in the middle of an event. */
size_t encoder_take_values(struct encoder *encoder, struct encoder_stream *stream,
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
