#include "core/format/time_layers.h"

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "core/base/avx2.h"
#include "core/base/cursor.h"

enum { WORD_BITS = 64, SAMPLES = 128, LEAST_SHARE = SAMPLES * 2 / 5 };

struct layer {
    uint8_t common;
    const uint8_t *mask;
    size_t count;
};

static size_t mask_bytes(size_t count)
{
    return (count + WORD_BITS - 1) / WORD_BITS * sizeof(uint64_t);
}

/* The step between samples is odd, because entries and exits tend to alternate and both must be
 * sampled. */
static bool find_common(const uint8_t *times, size_t count, uint8_t *common)
{
    if (count / SAMPLES < 2)
        return false;
    uint8_t seen[UINT8_MAX + 1] = {0}, best = 0;
    size_t step = (count / SAMPLES - 1) | 1;
    for (size_t i = 0; i < SAMPLES; i++) {
        uint8_t time = times[i * step];
        best = ++seen[time] > seen[best] ? time : best;
    }
    *common = best;
    return seen[best] >= LEAST_SHARE;
}

#ifdef __x86_64__
#define EVERY_BYTE 0x0101010101010101u

/* Packs only whole words of the mask, and returns how many times those cover. */
AVX2 static size_t put_words(const uint8_t *times, size_t count, uint8_t common, uint8_t *mask,
                             uint8_t **others)
{
    uint64_t places[UINT8_MAX + 1] = {0}; /* of the set bits of each byte, in order */
    for (size_t bits = 1; bits <= UINT8_MAX; bits++)
        places[bits] = (places[bits / 2] + EVERY_BYTE) << bits % 2 * 8;
    uint8_t *other = *others;
    size_t whole = count - count % WORD_BITS;
    for (size_t i = 0; i < whole; i += sizeof(__m256i)) {
        __m256i group = _mm256_loadu_si256((const __m256i *)(times + i));
        uint32_t bits = ~(uint32_t)_mm256_movemask_epi8(
            _mm256_cmpeq_epi8(group, _mm256_set1_epi8((char)common)));
        __builtin_memcpy(mask + i / 8, &bits, sizeof bits);
        if (!bits)
            continue;
#pragma GCC unroll 4
        for (size_t j = 0; j < sizeof group; j += 8, bits >>= 8) {
            __m128i eight = _mm_loadl_epi64((const __m128i *)(times + i + j));
            __m128i order = _mm_loadl_epi64((const __m128i *)&places[(uint8_t)bits]);
            _mm_storel_epi64((__m128i *)other, _mm_shuffle_epi8(eight, order));
            other += __builtin_popcount((uint8_t)bits);
        }
    }
    *others = other;
    return whole;
}

/* Unpacks only whole bytes of the mask, and returns how many times those cover. */
AVX2 static size_t take_bytes(const struct layer *layer, const uint8_t **others, uint8_t *times)
{
    /* For each set bit of a byte, how many come before it. A clear bit picks the common time. */
    uint64_t ranks[UINT8_MAX + 1] = {8 * EVERY_BYTE};
    for (size_t bits = 1; bits <= UINT8_MAX; bits++)
        ranks[bits] = bits % 2 ? (ranks[bits / 2] + EVERY_BYTE) << 8 : ranks[bits / 2] << 8 | 8;
    const uint8_t *other = *others, *mask = layer->mask;
    __m128 common = _mm_castsi128_ps(_mm_set1_epi8((char)layer->common));
    size_t whole = layer->count - layer->count % 8;
    for (size_t i = 0; i < whole; i += 8) {
        uint8_t bits = mask[i / 8];
        __m128i choices = _mm_castps_si128(_mm_loadl_pi(common, (const __m64 *)other));
        __m128i order = _mm_loadl_epi64((const __m128i *)&ranks[bits]);
        _mm_storel_epi64((__m128i *)(times + i), _mm_shuffle_epi8(choices, order));
        other += __builtin_popcount(bits);
    }
    *others = other;
    return whole;
}
#endif

/* Returns how many times are left in `others`, which may be the same place as `times`. */
static size_t put_layer(const uint8_t *times, size_t count, uint8_t common, uint8_t *mask,
                        uint8_t *others)
{
    uint8_t *other = others;
    size_t i = 0;
#ifdef __x86_64__
    if (avx2_is_usable())
        i = put_words(times, count, common, mask, &other);
#endif
    memset(mask + i / 8, 0, mask_bytes(count) - i / 8);
    for (; i < count; i++) {
        bool is_other = times[i] != common;
        mask[i / 8] |= (uint8_t)(is_other << i % 8);
        *other = times[i];
        other += is_other;
    }
    return (size_t)(other - others);
}

unsigned time_layers_pack(const uint8_t *times, size_t count, struct buffer *out)
{
    size_t all = count, layers_bytes = MOST_TIME_LAYERS * (1 + mask_bytes(count));
    out->bytes = 0;
    uint8_t *end = buffer_reserve(out, layers_bytes + count), common;
    if (!end)
        return 0;
    unsigned layers = 0;
    for (; layers < MOST_TIME_LAYERS && find_common(times, count, &common); layers++) {
        uint8_t *mask = end + 1, *others = out->data + layers_bytes;
        *end = common;
        end = mask + mask_bytes(count);
        count = put_layer(times, count, common, mask, others);
        times = others;
    }
    if (!layers)
        return 0;
    memmove(end, times, count);
    out->bytes = (size_t)(end - out->data) + count;
    return out->bytes < all ? layers : 0;
}

static size_t count_others(const struct layer *layer)
{
    size_t count = 0;
    for (size_t i = 0; i < layer->count; i += WORD_BITS) {
        uint64_t bits;
        __builtin_memcpy(&bits, layer->mask + i / 8, sizeof bits);
        if (layer->count - i < WORD_BITS)
            bits &= ((uint64_t)1 << (layer->count - i)) - 1;
        count += (size_t)__builtin_popcountll(bits);
    }
    return count;
}

/* `others` lies at the end of `times`, so no time is overwritten before it has been read. */
static void take_layer(const struct layer *layer, const uint8_t *others, uint8_t *times)
{
    size_t i = 0;
#ifdef __x86_64__
    if (avx2_is_usable())
        i = take_bytes(layer, &others, times);
#endif
    for (; i < layer->count; i++)
        times[i] = layer->mask[i / 8] >> i % 8 & 1 ? *others++ : layer->common;
}

bool time_layers_unpack(struct span packed, unsigned layers, uint8_t *times, size_t count)
{
    if (layers > MOST_TIME_LAYERS)
        return false;
    struct cursor cursor = cursor_over(packed);
    struct layer all[MOST_TIME_LAYERS];
    size_t left = count;
    for (unsigned i = 0; i < layers; i++) {
        all[i].common = (uint8_t)cursor_fixed(&cursor, 1);
        all[i].mask = cursor_take(&cursor, mask_bytes(left)).data;
        all[i].count = left;
        if (cursor.failed)
            return false;
        left = count_others(&all[i]);
    }
    if (cursor.left != left)
        return false;
    if (left)
        memcpy(times + count - left, cursor.at, left);
    for (unsigned i = layers; i--; left = all[i].count)
        take_layer(&all[i], times + count - left, times + count - all[i].count);
    return true;
}
