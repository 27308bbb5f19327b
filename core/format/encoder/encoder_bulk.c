#include "core/format/encoder/encoder_bulk.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "core/base/avx2.h"

/* Encodes timed entries and exits one at a time, for as long as each function is among the recent
 * addresses and each exit has a frame to pop. Returns how many slots it took. */
static size_t encode_timed(struct encoder *encoder, struct encoder_stream *stream,
                           const uint64_t *slots, size_t count)
{
    uint64_t epoch_ticks = stream->epoch << EPOCH_SHIFT;
    uint64_t last = stream->ticks - epoch_ticks;
    uint32_t depth = stream->depth;
    size_t at = encoder->count;
    size_t done = 0;
    for (; done < count; done++, at++) {
        uint64_t recent = recent_for(encoder, slots[done]);
        uint64_t low = (uint16_t)slots[done];
        uint32_t next_depth = depth + ((uint16_t)recent == EVENT_EXIT ? UINT32_MAX : 1);
        if ((recent ^ slots[done]) >> SLOT_VALUE_SHIFT || low > SLOT_LOW_MASK || low < last ||
            next_depth >= stream->capacity)
            break;
        encoder->symbols[at] = (uint16_t)recent;
        encoder->times[at] = low - last < TIME_UNTIMED ? (uint8_t)(low - last) : TIME_IN_ARGUMENTS;
        if (SELDOM(low - last >= TIME_UNTIMED))
            buffer_put_varint(&encoder->arguments, low - last);
        stream->frames[depth] = frame_of((uint16_t)recent);
        depth = next_depth;
        last = low;
    }
    stream->depth = depth;
    stream->ticks = epoch_ticks + last;
    encoder->count = (uint32_t)at;
    encoder->calls_and_exits += done;
    return done;
}

#ifdef __x86_64__
static bool prepare_vectors(struct encoder *encoder)
{
    if (encoder->vectors != VECTORS_UNKNOWN)
        return encoder->vectors == VECTORS_READY;
    for (unsigned exits = 0; exits < 256; exits++) {
        struct stack_effect *effect = &encoder->effects[exits];
        for (uint8_t i = 0; i < 8; i++) {
            if (!(exits >> i & 1))
                effect->survivors[effect->pushed++] = i;
            else if (effect->pushed)
                effect->pushed--;
            else
                effect->popped++;
        }
    }
    encoder->vectors = avx2_is_usable() ? VECTORS_READY : VECTORS_ABSENT;
    return encoder->vectors == VECTORS_READY;
}

/* Separate loads beat a gather, which is slow on AMD and on Intel with recent microcode. */
AVX2 static inline __m256i four_recent(const struct encoder *encoder, const uint64_t *slots)
{
    __m256i entries[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        uint32_t address;
        __builtin_memcpy(&address, (const char *)&slots[i] + SLOT_VALUE_SHIFT / 8, sizeof address);
        entries[i] =
            _mm256_set1_epi64x((long long)encoder->ids.recent[address_ids_recent_index(address)]);
    }
    return _mm256_blend_epi32(_mm256_blend_epi32(entries[0], entries[1], 0x0c),
                              _mm256_blend_epi32(entries[2], entries[3], 0xc0), 0xf0);
}

/* The low 16 bits of each of 16 words, in order. */
AVX2 static inline __m256i lows_of(const __m256i words[4])
{
    __m256i mask = _mm256_set1_epi64x(UINT16_MAX);
    __m256i packed = _mm256_packus_epi32(
        _mm256_packus_epi32(_mm256_and_si256(words[0], mask), _mm256_and_si256(words[1], mask)),
        _mm256_packus_epi32(_mm256_and_si256(words[2], mask), _mm256_and_si256(words[3], mask)));
    return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* How many slots of a group come before the first with a fault. */
AVX2 static inline size_t count_sound(const __m256i words[4], const __m256i recent[4],
                                      __m256i bad_times)
{
    unsigned known = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        __m256i miss = _mm256_srli_epi64(_mm256_xor_si256(words[i], recent[i]), SLOT_VALUE_SHIFT);
        known |= (unsigned)_mm256_movemask_pd(
                     _mm256_castsi256_pd(_mm256_cmpeq_epi64(miss, _mm256_setzero_si256())))
                 << 4 * i;
    }
    __m128i bad =
        _mm_packs_epi16(_mm256_castsi256_si128(bad_times), _mm256_extracti128_si256(bad_times, 1));
    return (size_t)__builtin_ctz(~known | (unsigned)_mm_movemask_epi8(bad));
}

/* Stores the symbols and times of whole groups of slots. It stops at a slot that is untimed, has
 * an address that is not recent, or goes back in time. Returns how many slots it translated. */
AVX2 static size_t translate_groups(struct encoder *encoder, const uint64_t *slots, size_t count,
                                    int16_t last_low)
{
    __m256i earlier = _mm256_set1_epi16(last_low);
    uint16_t *symbols = encoder->symbols + encoder->count;
    uint8_t *times = encoder->times + encoder->count;
    size_t done = 0;
    for (; count - done >= GROUP_SLOTS; done += GROUP_SLOTS) {
        prefetch_past(slots + done);
        prefetch_past(slots + done + GROUP_SLOTS / 2);
        __m256i words[4], recent[4];
        __m256i misses = _mm256_setzero_si256();
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            words[i] = _mm256_loadu_si256((const __m256i *)(slots + done + 4 * i));
            recent[i] = four_recent(encoder, slots + done + 4 * i);
            misses = _mm256_or_si256(misses, _mm256_xor_si256(words[i], recent[i]));
        }
        __m256i lows = lows_of(words);
        __m256i before =
            _mm256_alignr_epi8(lows, _mm256_permute2x128_si256(earlier, lows, 0x21), 14);
        __m256i elapsed = _mm256_sub_epi16(lows, before);
        __m128i bytes =
            _mm_packus_epi16(_mm256_castsi256_si128(elapsed), _mm256_extracti128_si256(elapsed, 1));
        _mm256_storeu_si256((__m256i *)(symbols + done), lows_of(recent));
        _mm_storeu_si128(
            (__m128i *)(times + done),
            _mm_or_si128(bytes, _mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)TIME_UNTIMED))));
        /* The top bit of a lane is set for an untimed slot, or a stamp that went back. */
        __m256i bad_times = _mm256_srai_epi16(_mm256_or_si256(lows, elapsed), EPOCH_SHIFT);
        __m256i faults = _mm256_or_si256(bad_times, _mm256_srli_epi64(misses, SLOT_VALUE_SHIFT));
        if (SELDOM(!_mm256_testz_si256(faults, faults)))
            return done + count_sound(words, recent, bad_times);
        earlier = lows;
    }
    return done;
}

/* Applies symbols to the stack, eight at a time, for as long as the stack has frames to pop and
 * room to push. Returns how many it applied. */
AVX2 static size_t follow_groups(const struct encoder *encoder, struct encoder_stream *stream,
                                 size_t count)
{
    const uint16_t *symbols = encoder->symbols + encoder->count;
    uint32_t *frames = stream->frames;
    uint64_t depth = stream->depth;
    uint64_t room = stream->capacity - 8;
    size_t done = 0;
    for (; count - done >= 8; done += 8) {
        __m256i eight = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(symbols + done)));
        __m256i exits = _mm256_cmpeq_epi32(eight, _mm256_set1_epi32(EVENT_EXIT));
        const struct stack_effect *effect =
            &encoder->effects[_mm256_movemask_ps(_mm256_castsi256_ps(exits))];
        uint64_t base = depth - effect->popped;
        if (SELDOM(base >= room))
            break;
        __m256i ids = _mm256_sub_epi32(eight, _mm256_set1_epi32(EVENT_FIRST_FUNCTION));
        __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)effect->survivors));
        _mm256_storeu_si256((__m256i *)(frames + base),
                            _mm256_permutevar8x32_epi32(_mm256_add_epi32(ids, ids), order));
        depth = base + effect->pushed;
    }
    stream->depth = (uint32_t)depth;
    return done;
}

/* Adds the arguments for the times that do not fit in a byte. */
AVX2 static void put_long_times(struct encoder *encoder, const uint64_t *slots, size_t count,
                                uint16_t last_low)
{
    enum { LANES = sizeof(__m256i) };
    const uint8_t *times = encoder->times + encoder->count;
    for (size_t first = 0; first < count; first += LANES) {
        __m256i group = _mm256_loadu_si256((const __m256i *)(times + first));
        unsigned longs = (unsigned)_mm256_movemask_epi8(
            _mm256_cmpeq_epi8(group, _mm256_set1_epi8((char)TIME_IN_ARGUMENTS)));
        for (; SELDOM(longs); longs &= longs - 1) {
            size_t i = first + (size_t)__builtin_ctz(longs);
            if (i < count)
                buffer_put_varint(&encoder->arguments,
                                  (uint16_t)(slots[i] - (i ? slots[i - 1] : last_low)));
        }
    }
}

/* Does the same as encode_timed with vectors. It makes several passes, whose steps are short enough
 * for the processor to overlap them. */
static size_t encode_groups(struct encoder *encoder, struct encoder_stream *stream,
                            const uint64_t *slots, size_t count)
{
    uint64_t epoch_ticks = stream->epoch << EPOCH_SHIFT;
    uint16_t last_low = (uint16_t)(stream->ticks - epoch_ticks);
    count = translate_groups(encoder, slots, count, (int16_t)last_low);
    count = follow_groups(encoder, stream, count);
    put_long_times(encoder, slots, count, last_low);
    if (count)
        stream->ticks = epoch_ticks + (uint16_t)slots[count - 1];
    encoder->count += (uint32_t)count;
    encoder->calls_and_exits += count;
    return count;
}
#endif

size_t encoder_take_bulk(struct encoder *encoder, struct encoder_stream *stream,
                         const uint64_t *slots, size_t count)
{
    if (slot_is_of_values(*slots))
        return encoder->counting.fresh.slots ? 0
                                             : encoder_take_values(encoder, stream, slots, count);
    if (*slots & SLOT_UNTIMED_BIT)
        return slot_is_counted(*slots) ? encoder_take_counted(encoder, stream, slots, count) : 0;
    if (stream->ticks - (stream->epoch << EPOCH_SHIFT) > SLOT_LOW_MASK)
        return 0;
    if (count > CHUNK_EVENTS_TARGET - encoder->count)
        count = CHUNK_EVENTS_TARGET - encoder->count;
#ifdef __x86_64__
    /* Among counted slots, timed ones come singly, and among values in pairs. */
    if (count > GROUP_SLOTS && !((slots[1] | slots[2]) & SLOT_UNTIMED_BIT) &&
        prepare_vectors(encoder)) {
        size_t done = encode_groups(encoder, stream, slots, count);
        size_t next = count - done < GROUP_SLOTS / 2 ? count - done : GROUP_SLOTS / 2;
        return done + encode_timed(encoder, stream, slots + done, next);
    }
#endif
    return encode_timed(encoder, stream, slots, count);
}
