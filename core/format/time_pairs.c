#include "core/format/time_pairs.h"

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "core/base/avx2.h"
#include "core/base/cursor.h"

enum { OTHER = PALETTE_BYTES };

#ifdef __x86_64__
enum { SAMPLES = 1024, MOST_OTHERS_IN_SAMPLES = SAMPLES / 32, LANES = 32 };

static bool choose_palette(const uint8_t *times, size_t count, uint8_t palette[PALETTE_BYTES])
{
    uint16_t seen[256] = {0};
    /* The step between samples is odd, because entries and exits tend to alternate and both must be
     * sampled. */
    size_t step = (count / SAMPLES - 1) | 1;
    for (size_t i = 0; i < SAMPLES; i++)
        seen[times[i * step]]++;
    bool is_taken[256] = {false};
    size_t others = SAMPLES;
    for (size_t k = 0; k < PALETTE_BYTES; k++) {
        size_t best = 0;
        for (size_t value = 1; value < 256; value++)
            best = is_taken[best] || (!is_taken[value] && seen[value] > seen[best]) ? value : best;
        is_taken[best] = true;
        palette[k] = (uint8_t)best;
        others -= seen[best];
    }
    return others <= MOST_OTHERS_IN_SAMPLES;
}

AVX2 bool time_pairs_pack(const uint8_t *times, size_t count, struct buffer *out)
{
    size_t pair_bytes = (count + 1) / 2;
    out->bytes = 0;
    uint8_t *palette =
        count / SAMPLES >= 2 ? buffer_reserve(out, PALETTE_BYTES + pair_bytes + count) : NULL;
    if (!palette || !choose_palette(times, count, palette))
        return false;
    uint8_t *pairs = palette + PALETTE_BYTES;
    uint8_t *others = pairs + pair_bytes;
    __m256i values[PALETTE_BYTES];
    for (size_t k = 0; k < PALETTE_BYTES; k++)
        values[k] = _mm256_set1_epi8((char)palette[k]);

    size_t i = 0;
    for (; count - i >= LANES; i += LANES) {
        __m256i group = _mm256_loadu_si256((const __m256i *)(times + i));
        /* Each lane counts down from OTHER, from the entry that matches it on. */
        __m256i codes = _mm256_set1_epi8(OTHER);
        __m256i matched = _mm256_setzero_si256();
#pragma GCC unroll 15
        for (size_t k = 0; k < PALETTE_BYTES; k++) {
            matched = _mm256_or_si256(matched, _mm256_cmpeq_epi8(group, values[k]));
            codes = _mm256_add_epi8(codes, matched);
        }
        __m256i words = _mm256_maddubs_epi16(codes, _mm256_set1_epi16(16 << 8 | 1));
        _mm_storeu_si128(
            (__m128i *)(pairs + i / 2),
            _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
        for (unsigned rest = ~(unsigned)_mm256_movemask_epi8(matched); rest; rest &= rest - 1)
            *others++ = times[i + (size_t)__builtin_ctz(rest)];
    }
    memset(pairs + i / 2, OTHER << 4 | OTHER, pair_bytes - i / 2);
    memcpy(others, times + i, count - i);
    out->bytes = (size_t)(others - palette) + count - i;
    return out->bytes < count;
}

/* Unpacks only whole groups, and returns how many time bytes that gave. */
AVX2 static size_t unpack_groups(const uint8_t palette[PALETTE_BYTES + 1], const uint8_t *pairs,
                                 struct cursor *others, uint8_t *times, size_t count)
{
    __m256i values = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)palette));
    __m256i other = _mm256_set1_epi8(OTHER);
    size_t i = 0;
    for (; count - i >= LANES; i += LANES) {
        __m256i words = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(pairs + i / 2)));
        __m256i codes =
            _mm256_and_si256(_mm256_or_si256(words, _mm256_slli_epi16(words, 4)), other);
        _mm256_storeu_si256((__m256i *)(times + i), _mm256_shuffle_epi8(values, codes));
        unsigned rest = (unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi8(codes, other));
        for (; rest; rest &= rest - 1)
            times[i + (size_t)__builtin_ctz(rest)] = (uint8_t)cursor_fixed(others, 1);
    }
    return i;
}
#endif

bool time_pairs_unpack(struct span packed, uint8_t *times, size_t count)
{
    struct cursor others = cursor_over(packed);
    const uint8_t *stored_palette = cursor_take(&others, PALETTE_BYTES).data;
    const uint8_t *pairs = cursor_take(&others, (count + 1) / 2).data;
    if (others.failed)
        return false;
    uint8_t palette[PALETTE_BYTES + 1] = {0};
    memcpy(palette, stored_palette, PALETTE_BYTES);
    size_t i = 0;
#ifdef __x86_64__
    if (avx2_is_usable())
        i = unpack_groups(palette, pairs, &others, times, count);
#endif
    for (; i < count; i++) {
        unsigned code = pairs[i / 2] >> i % 2 * 4 & 15;
        times[i] = code == OTHER ? (uint8_t)cursor_fixed(&others, 1) : palette[code];
    }
    return !others.failed && others.left == 0;
}
