#include "core/encoder_bulk.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define SELDOM(condition) __builtin_expect(!!(condition), 0)

enum { PREFETCH_BYTES = 2048 };

/* The slots were written on another core. */
static inline void prefetch_past(const uint64_t *slot)
{
    __builtin_prefetch((const void *)((uintptr_t)slot + PREFETCH_BYTES), 0, 0);
}

#ifdef __SSE2__
/* The low 16 bits of each slot of a group. Untimed ones are negative. */
static inline __m128i lows_of(const uint64_t *slots)
{
    __m128i halves[2];
    for (size_t i = 0; i < 2; i++) {
        const float *words = (const float *)(const void *)(slots + 4 * i);
        __m128 even = _mm_shuffle_ps(_mm_loadu_ps(words), _mm_loadu_ps(words + 4), 0x88);
        halves[i] = _mm_srai_epi32(_mm_slli_epi32(_mm_castps_si128(even), 16), 16);
    }
    return _mm_packs_epi32(halves[0], halves[1]);
}

/* Stores the symbols of a group's first `count` slots and applies them to the stack, up to the
 * first that is neither an exit from a frame nor an entry to a recent function. */
static inline __attribute__((always_inline)) size_t follow_calls(struct encoder *encoder,
                                                                 const uint64_t *slots,
                                                                 size_t count, uint16_t *symbols,
                                                                 uint32_t *frames, int64_t *depth)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint64_t address = slots[i] >> SLOT_VALUE_SHIFT;
        const struct recent_address *recent = address_ids_recent(&encoder->ids, address);
        if (SELDOM(recent->address != address))
            return i;
        symbols[i] = recent->symbol;
        frames[*depth] = recent->frame;
        *depth += recent->depth_step;
        if (SELDOM(*depth < 0)) {
            *depth = 0;
            return i;
        }
    }
    return count;
}

/* Timed entries and exits, a group at a time. Returns how many it took before a slot of another
 * kind. The running maximum of the stamps keeps time from going back. */
static size_t encode_timed(struct encoder *encoder, struct encoder_stream *stream,
                           const uint64_t *slots, size_t count)
{
    uint64_t epoch_ticks = stream->epoch << EPOCH_SHIFT;
    if (stream->ticks - epoch_ticks > SLOT_LOW_MASK)
        return 0;
    __m128i last = _mm_set1_epi16((int16_t)(stream->ticks - epoch_ticks));
    uint16_t *symbols = encoder->symbols + encoder->count;
    uint8_t *times = encoder->times + encoder->count;
    uint32_t *frames = stream->frames;
    int64_t depth = stream->depth;
    int64_t room = (int64_t)stream->capacity - GROUP_SLOTS;
    if (count > CHUNK_EVENTS_TARGET - encoder->count)
        count = CHUNK_EVENTS_TARGET - encoder->count;
    size_t done = 0;
    while (count - done >= GROUP_SLOTS && depth < room) {
        prefetch_past(slots + done);
        __m128i lows = lows_of(slots + done);
        unsigned untimed_bits = (unsigned)_mm_movemask_epi8(lows) & 0xaaaa;
        size_t taken =
            SELDOM(untimed_bits)
                ? follow_calls(encoder, slots + done, (size_t)__builtin_ctz(untimed_bits) / 2,
                               symbols + done, frames, &depth)
                : follow_calls(encoder, slots + done, GROUP_SLOTS, symbols + done, frames, &depth);

        __m128i now = _mm_max_epi16(lows, last);
        now = _mm_max_epi16(now, _mm_slli_si128(now, 2));
        now = _mm_max_epi16(now, _mm_slli_si128(now, 4));
        now = _mm_max_epi16(now, _mm_slli_si128(now, 8));
        __m128i elapsed = _mm_sub_epi16(now, _mm_max_epi16(_mm_slli_si128(now, 2), last));
        __m128i is_long = _mm_cmpgt_epi16(elapsed, _mm_set1_epi16(TIME_UNTIMED - 1));
        __m128i codes = _mm_or_si128(elapsed, _mm_srli_epi16(is_long, 8));
        _mm_storel_epi64((__m128i *)(times + done), _mm_packus_epi16(codes, codes));
        done += taken;

        if (SELDOM(taken < GROUP_SLOTS || _mm_movemask_epi8(is_long))) {
            int16_t lanes[GROUP_SLOTS];
            _mm_storeu_si128((__m128i *)lanes, elapsed);
            int16_t ticks = (int16_t)_mm_cvtsi128_si32(last);
            for (size_t i = 0; i < taken; ticks = (int16_t)(ticks + lanes[i++]))
                if (lanes[i] >= TIME_UNTIMED)
                    buffer_put_varint(&encoder->arguments, (uint64_t)lanes[i]);
            last = _mm_set1_epi16(ticks);
            if (taken < GROUP_SLOTS)
                break;
        } else {
            last = _mm_shuffle_epi32(_mm_shufflehi_epi16(now, 0xff), 0xff);
        }
    }
    stream->depth = (uint32_t)depth;
    stream->ticks = epoch_ticks + (uint16_t)_mm_cvtsi128_si32(last);
    encoder->count += (uint32_t)done;
    encoder->calls_and_exits += done;
    return done;
}
#endif

/* Counted entries, with a few exits before each. Returns how many it took. */
static size_t encode_counted(struct encoder *encoder, struct encoder_stream *stream,
                             const uint64_t *slots, size_t count)
{
    uint32_t *frames = stream->frames;
    uint32_t room = stream->capacity;
    uint32_t depth = stream->depth;
    size_t at = encoder->count;
    size_t done = 0;
    for (; done < count && at < CHUNK_EVENTS_TARGET && slot_is_counted(slots[done]); done++) {
        prefetch_past(slots + done);
        uint64_t address = slots[done] >> SLOT_VALUE_SHIFT;
        const struct recent_address *recent = address_ids_recent(&encoder->ids, address);
        uint32_t parent = slot_counted_depth(slots[done]);
        if (SELDOM(depth - parent > GROUP_SLOTS) || SELDOM(parent >= room) ||
            SELDOM(recent->address != address) || SELDOM(address == SLOT_EXIT))
            break;
        __builtin_memset(&encoder->symbols[at], EVENT_EXIT, GROUP_SLOTS * sizeof(uint16_t));
        at += depth - parent;
        encoder->symbols[at++] = recent->symbol;
        frames[parent] = recent->frame + 1U;
        depth = parent + 1;
    }
    uint32_t events = (uint32_t)at - encoder->count;
    memset(encoder->times + encoder->count, TIME_UNTIMED, events);
    stream->depth = depth;
    encoder->count += events;
    encoder->counted_events += events;
    encoder->calls_and_exits += events;
    return done;
}

size_t encoder_take_bulk(struct encoder *encoder, struct encoder_stream *stream,
                         const uint64_t *slots, size_t count)
{
#ifdef __SSE2__
    if (!(*slots & SLOT_UNTIMED_BIT))
        return encode_timed(encoder, stream, slots, count);
#endif
    return slot_is_counted(*slots) ? encode_counted(encoder, stream, slots, count) : 0;
}
