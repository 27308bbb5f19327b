#include <criterion/criterion.h>

#include "core/base/array.h"
#include "core/base/quantity.h"

struct example {
    const char *text;
    uint64_t value;
};

Test(quantity, durations)
{
    const struct example examples[] = {
        {"250ns", 250},
        {"1.5 ms", 1500000},
        {" 2US ", 2000},
        {"3µs", 3000},
        {"3μS", 3000},
        {".5s", 500000000},
        {"1.s", 1000000000},
        {"2min", 120000000000},
        {"1h", 3600000000000},
        {"0", 0},
        {"0.0", 0},
        {"1.5ns", 2},
        {"1.49999999999999999999999ns", 1},
        {"18446744073709551615ns", UINT64_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        uint64_t ns = 7;
        cr_expect(quantity_parse_duration(span_of_text(examples[i].text), &ns) &&
                      ns == examples[i].value,
                  "%s", examples[i].text);
    }
}

Test(quantity, sizes)
{
    const struct example examples[] = {
        {"4096", 4096},    {"12b", 12},      {"64M", 64 << 20},
        {"1GiB", 1 << 30}, {"1.5 kb", 1536}, {"2t", (uint64_t)2 << 40},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        uint64_t bytes = 7;
        cr_expect(quantity_parse_size(span_of_text(examples[i].text), &bytes) &&
                      bytes == examples[i].value,
                  "%s", examples[i].text);
    }
}

Test(quantity, bad_text_stores_nothing)
{
    const char *durations[] = {"",
                               " ",
                               "5",
                               "0.1",
                               "ms",
                               ".ms",
                               "-1ms",
                               "1e3s",
                               "1,5ms",
                               "1.2.3s",
                               "1msx",
                               "1 m s",
                               "18446744074s",
                               "18446744073709551616ns",
                               "18446744073709551615.5ns"};
    const char *sizes[] = {"", "M", "1X", "1 2", "1Mi B", "16777216T"};
    uint64_t value = 7;
    for (size_t i = 0; i < COUNT_OF(durations); i++)
        cr_expect(!quantity_parse_duration(span_of_text(durations[i]), &value), "%s", durations[i]);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        cr_expect(!quantity_parse_size(span_of_text(sizes[i]), &value), "%s", sizes[i]);
    cr_expect_eq(value, 7);
}
