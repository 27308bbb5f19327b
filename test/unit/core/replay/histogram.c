/* Histograms against the sorted times themselves. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "core/base/array.h"
#include "core/replay/histogram.h"

enum { TIMES = 20000 };

static uint64_t random_ns(uint64_t *seed, unsigned most_bits)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return *seed >> (63 - (*seed >> 20) % most_bits);
}

static int compare_ns(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void expect_same(const struct histogram *a, const struct histogram *b)
{
    struct buffer first = {0};
    struct buffer second = {0};
    histogram_write(a, &first);
    histogram_write(b, &second);
    cr_expect(first.bytes && span_equal(buffer_span(&first), buffer_span(&second)));
    buffer_deinit(&first);
    buffer_deinit(&second);
}

Test(histogram, quantiles_are_within_one_percent_at_every_scale)
{
    static uint64_t times[TIMES];
    static const uint32_t millionths[] = {0, 10000, 500000, 900000, 990000, 999000, 1000000};
    for (unsigned bits = 4; bits <= 64; bits += 6) {
        uint64_t seed = bits;
        struct histogram histogram = {0};
        for (size_t i = 0; i < TIMES; i++)
            histogram_add(&histogram, times[i] = random_ns(&seed, bits));
        qsort(times, TIMES, sizeof *times, compare_ns);
        for (size_t i = 0; i < COUNT_OF(millionths); i++) {
            uint64_t rank = (uint64_t)TIMES * millionths[i] / 1000000;
            uint64_t truth = times[rank ? rank - 1 : 0];
            uint64_t shown = histogram_quantile(&histogram, millionths[i]);
            cr_expect((shown > truth ? shown - truth : truth - shown) <= truth / 128,
                      "%u bits, %u millionths: %lu, not %lu", bits, millionths[i], shown, truth);
        }
        cr_expect(histogram.min_ns == times[0] && histogram.max_ns == times[TIMES - 1]);
        histogram_deinit(&histogram);
    }
}

Test(histogram, merges_and_files_lose_nothing)
{
    uint64_t seed = 1;
    struct histogram single = {0};
    struct histogram parts[3] = {0};
    for (size_t i = 0; i < 700000; i++) {
        /* One bucket of one part passes what a cell can count. */
        uint64_t ns = i % 2 ? 40 : random_ns(&seed, 30);
        histogram_add(&single, ns);
        histogram_add(&parts[i % 2 ? 0 : i % 3], ns);
    }
    struct histogram merged = {0};
    struct histogram read = {0};
    for (size_t i = 0; i < 3; i++) {
        struct buffer bytes = {0};
        histogram_write(&parts[i], &bytes);
        cr_assert(histogram_merge(&merged, &parts[2 - i]));
        cr_assert(histogram_read(&read, buffer_span(&bytes)) == DECODER_OK);
        buffer_deinit(&bytes);
    }
    expect_same(&single, &merged);
    expect_same(&single, &read);
    struct histogram *all[] = {&single, &merged, &read, &parts[0], &parts[1], &parts[2]};
    for (size_t i = 0; i < sizeof all / sizeof(void *); i++)
        histogram_deinit(all[i]);
}

Test(histogram, counts_go_past_32_bits)
{
    struct histogram histogram = {0};
    cr_assert(histogram_add_many(&histogram, 100, (uint64_t)3 << 60));
    cr_assert(histogram_add_many(&histogram, 5000, (uint64_t)1 << 60));
    cr_assert(histogram_add(&histogram, 100));
    cr_expect(histogram_count(&histogram) == ((uint64_t)1 << 62) + 1);
    cr_expect(histogram_quantile(&histogram, 740000) == 100);
    cr_expect(histogram_quantile(&histogram, 760000) >= 4960);
    histogram_deinit(&histogram);
}

Test(histogram, malformed_bytes_are_refused)
{
    static const struct span inputs[] = {
        {"\x05", 1},             /* no greatest time */
        {"\x05\x00", 2},         /* no bucket */
        {"\x05\x01\x04", 3},     /* a bucket past the greatest time */
        {"\x05\x00\x01\x00", 4}, /* a count of 0 */
        {"\x05\x00\x01", 3},     /* a missing count */
    };
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        struct histogram histogram = {0};
        cr_expect(histogram_read(&histogram, inputs[i]) == DECODER_MALFORMED, "input %zu", i);
        histogram_deinit(&histogram);
    }
}
