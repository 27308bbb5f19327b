#include "core/base/quantity.h"

struct unit {
    const char *name;
    uint64_t scale;
};

#define SECOND_NS UINT64_C(1000000000)
#define KIB UINT64_C(1024)

/* The micro sign and the Greek letter mu look alike, and keyboards give either. */
static const struct unit duration_units[] = {
    {"ns", 1},
    {"us", 1000},
    {"\xc2\xb5s", 1000},
    {"\xce\xbcs", 1000},
    {"ms", 1000000},
    {"s", SECOND_NS},
    {"sec", SECOND_NS},
    {"m", 60 * SECOND_NS},
    {"min", 60 * SECOND_NS},
    {"h", 3600 * SECOND_NS},
    {"", 0},
    {NULL, 0},
};

static const struct unit size_units[] = {
    {"", 1},           {"b", 1},           {"k", KIB},         {"kb", KIB},
    {"kib", KIB},      {"m", KIB << 10},   {"mb", KIB << 10},  {"mib", KIB << 10},
    {"g", KIB << 20},  {"gb", KIB << 20},  {"gib", KIB << 20}, {"t", KIB << 30},
    {"tb", KIB << 30}, {"tib", KIB << 30}, {NULL, 0},
};

static bool is_space(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static const struct unit *find_unit(const struct unit *units, const char *start, const char *end)
{
    for (; units->name; units++) {
        const char *name = units->name;
        const char *at = start;
        while (at < end && *name && *name == (*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at)) {
            at++;
            name++;
        }
        if (!*name && skip_spaces(at, end) == end)
            return units;
    }
    return NULL;
}

/* Returns twice the fraction times the scale, rounded down, from which the caller rounds to
 * nearest. Working from the last digit to the first keeps the result exact for any number of
 * digits. */
static uint64_t fraction_halves(const char *start, const char *end, uint64_t scale)
{
    uint64_t halves = 0;
    while (end > start)
        halves = (halves + (uint64_t)(*--end - '0') * scale * 2) / 10;
    return halves;
}

static bool parse(struct span text, const struct unit *units, uint64_t *result)
{
    if (text.bytes == 0)
        return false;
    const char *end = (const char *)text.data + text.bytes;
    const char *whole = skip_spaces(text.data, end);
    const char *whole_end = skip_digits(whole, end);
    const char *fraction = whole_end + (whole_end < end && *whole_end == '.');
    const char *fraction_end = skip_digits(fraction, end);
    const struct unit *unit = find_unit(units, skip_spaces(fraction_end, end), end);
    if (!unit || (whole == whole_end && fraction == fraction_end))
        return false;
    for (const char *at = whole; unit->scale == 0 && at < fraction_end; at++)
        if (*at != '0' && *at != '.')
            return false;

    uint64_t value = 0;
    for (const char *at = whole; at < whole_end; at++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *at - '0', &value))
            return false;
    uint64_t part = (fraction_halves(fraction, fraction_end, unit->scale) + 1) / 2;
    if (__builtin_mul_overflow(value, unit->scale, &value) ||
        __builtin_add_overflow(value, part, &value))
        return false;
    *result = value;
    return true;
}

bool quantity_parse_duration(struct span text, uint64_t *ns)
{
    return parse(text, duration_units, ns);
}

bool quantity_parse_size(struct span text, uint64_t *bytes)
{
    return parse(text, size_units, bytes);
}
