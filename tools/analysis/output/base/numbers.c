#include "tools/analysis/output/base/numbers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/analysis/base/append.h"

struct number number_count(uint64_t count)
{
    struct number number;
    char *end = number.text + sizeof number.text, *at = end;
    *--at = '\0';
    for (int digits = 0; count || !digits; digits++, count /= 10) {
        if (digits && digits % 3 == 0)
            *--at = ',';
        *--at = (char)('0' + count % 10);
    }
    memmove(number.text, at, (size_t)(end - at));
    return number;
}

/* The limits, such as 999.5, are the values at which rounding would give a fourth digit. */
static struct number with_unit(uint64_t amount, double step, const char *const units[4])
{
    double scaled = (double)amount;
    size_t unit = 0;
    for (; unit < 3 && scaled >= 999.5; unit++)
        scaled /= step;
    int decimals = unit ? (scaled < 99.95) + (scaled < 9.995) : 0;
    struct number number;
    snprintf(number.text, sizeof number.text, "%.*f %s", decimals, scaled, units[unit]);
    return number;
}

static const char *const TIME_UNITS[] = {"ns", "us", "ms", "s"};

struct number number_duration(uint64_t ns)
{
    return with_unit(ns, 1000, TIME_UNITS);
}

/* `low` and `high` are in tenths of the unit. */
static struct number range_of_tenths(double low, double high, bool has_decimal, const char *gap,
                                     const char *unit)
{
    double step = has_decimal ? 1 : 10;
    low = floor(low / step) * step / 10;
    struct number number;
    snprintf(number.text, sizeof number.text, "%.*f-%.*f%s%s", has_decimal && low > 0, low,
             has_decimal, ceil(high / step) * step / 10, gap, unit);
    return number;
}

struct number number_duration_range(uint64_t low_ns, uint64_t high_ns)
{
    size_t unit = 0;
    double unit_ns = 1;
    for (; unit < 3 && (double)high_ns > 999 * unit_ns; unit++)
        unit_ns *= 1000;
    double high = 10 * (double)high_ns / unit_ns;
    return range_of_tenths(10 * (double)low_ns / unit_ns, high, unit && high <= 99, " ",
                           TIME_UNITS[unit]);
}

struct number number_share_range(double low, double high)
{
    return range_of_tenths(1000 * low, 1000 * high, 1000 * high <= 99, "", "%");
}

struct number number_size(uint64_t bytes)
{
    return with_unit(bytes, 1024, (const char *const[]){"bytes", "KiB", "MiB", "GiB"});
}

struct number number_share(uint64_t part, uint64_t whole)
{
    struct number number = {"-"};
    if (whole)
        snprintf(number.text, sizeof number.text, "%.1f%%", 100 * (double)part / (double)whole);
    return number;
}

void put_counted(struct buffer *out, uint64_t count, const char *one, const char *many)
{
    append_format(out, "%s %s", number_count(count).text, count == 1 ? one : many);
}

void put_integer(struct buffer *out, uint64_t integer)
{
    char digits[20];
    size_t first = sizeof digits;
    do
        digits[--first] = (char)('0' + integer % 10);
    while (integer /= 10);
    buffer_put(out, digits + first, sizeof digits - first);
}

void put_real(struct buffer *out, double real)
{
    append_format(out, "%.3f", real);
}
