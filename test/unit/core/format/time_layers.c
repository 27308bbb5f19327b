/* Time bytes packed as a common value and a bit for each. */
#include "core/format/time_layers.h"

#include <criterion/criterion.h>

Test(time_layers, reads_the_documented_layout)
{
    const uint8_t packed[] = {26, 0x16, 0, 0, 0, 0, 0, 0, 0, 52, 0x04, 0, 0, 0, 0, 0, 0, 0, 255};
    uint8_t times[5 + TIME_LAYERS_SLACK_BYTES];
    cr_assert(time_layers_unpack((struct span){packed, sizeof packed}, 2, times, 5));
    cr_expect_arr_eq(times, ((uint8_t[]){26, 52, 52, 26, 255}), 5);
    for (size_t bytes = 0; bytes < sizeof packed; bytes++)
        cr_expect_not(time_layers_unpack((struct span){packed, bytes}, 2, times, 5), "%zu", bytes);
    cr_expect_not(time_layers_unpack((struct span){packed, sizeof packed}, 2, times, 4));
    cr_expect_not(time_layers_unpack((struct span){packed, sizeof packed}, 1, times, 5));
    cr_expect_not(
        time_layers_unpack((struct span){packed, sizeof packed}, MOST_TIME_LAYERS + 1, times, 5));
}

enum { MOST = 20000 };

/* Each value is followed by the next with a chance of `percent`. */
static void fill(uint8_t *times, size_t count, unsigned percent)
{
    uint64_t random = count;
    for (size_t i = 0; i < count; i++)
        for (times[i] = 250;; times[i]++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            if ((random >> 33) % 100 >= percent)
                break;
        }
}

Test(time_layers, come_back_at_every_length)
{
    static uint8_t times[MOST], back[MOST + TIME_LAYERS_SLACK_BYTES];
    struct buffer packed = {0};
    unsigned seen = 0;
    for (size_t count = MOST - 70; count <= MOST; count++) {
        fill(times, count, (unsigned)count % 41);
        unsigned layers = time_layers_pack(times, count, &packed);
        seen |= 1u << layers;
        cr_assert_lt(packed.bytes, count / 4);
        cr_assert(time_layers_unpack(buffer_span(&packed), layers, back, count));
        cr_assert_arr_eq(back, times, count);
    }
    cr_expect_eq(seen, 0x1e, "each number of layers occurs");
    fill(times, MOST, 95);
    cr_expect_eq(time_layers_pack(times, MOST, &packed), 0, "no value is common");
    buffer_deinit(&packed);
}
