/* Time bytes packed two to a byte. */
#include "core/format/time_pairs.h"

#include <criterion/criterion.h>
#include <string.h>

#include "core/base/avx2.h"

Test(time_pairs, reads_the_documented_layout)
{
    const uint8_t packed[] = {10, 11, 12, 13, 14, 15,   16,   17,   18, 19,
                              20, 21, 22, 23, 24, 0x10, 0xef, 0xff, 99, 255};
    uint8_t times[5];
    cr_assert(time_pairs_unpack((struct span){packed, sizeof packed}, times, 5));
    cr_expect_arr_eq(times, ((uint8_t[]){10, 11, 99, 24, 255}), 5);
    for (size_t bytes = 0; bytes < sizeof packed; bytes++)
        cr_expect_not(time_pairs_unpack((struct span){packed, bytes}, times, 5), "%zu", bytes);
    cr_expect_not(time_pairs_unpack((struct span){packed, sizeof packed}, times, 4));
}

enum { MOST = 5000 };

static void fill(uint8_t *times, size_t count, unsigned common_values)
{
    uint64_t random = count;
    for (size_t i = 0; i < count; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        unsigned value = (unsigned)(random >> 40);
        times[i] = (uint8_t)(random >> 56 == 0 ? value : value % common_values * 17);
    }
}

Test(time_pairs, come_back_at_every_length)
{
    if (!avx2_is_usable())
        cr_skip_test("packing needs AVX2");
    static uint8_t times[MOST], back[MOST];
    struct buffer packed = {0};
    for (size_t count = MOST - 70; count <= MOST; count++) {
        fill(times, count, 1 + (unsigned)count % PALETTE_BYTES);
        cr_assert(time_pairs_pack(times, count, &packed), "%zu times", count);
        cr_assert_lt(packed.bytes, count * 6 / 10);
        cr_assert(time_pairs_unpack(buffer_span(&packed), back, count));
        cr_assert_arr_eq(back, times, count);
    }
    fill(times, MOST, 40);
    cr_expect_not(time_pairs_pack(times, MOST, &packed), "40 common values do not fit a palette");
    buffer_deinit(&packed);
}
