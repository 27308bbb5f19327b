#include "tools/analysis/compare/amounts.h"

#include <math.h>
#include <stdio.h>

struct number amount_of(enum metric metric, double value)
{
    struct number number = {"?"};
    if (isnan(value))
        return number;
    uint64_t whole = (uint64_t)fmin(round(value), 0x1p63);
    if (!metric_is_count(metric))
        return number_duration(whole);
    if (value == floor(value))
        return number_count(whole);
    /* A count has a fraction if it is the mean of several runs. */
    uint64_t tenths = (uint64_t)round(10 * value);
    if (!tenths)
        return (struct number){"<0.1"};
    snprintf(number.text, sizeof number.text, "%.27s.%u", number_count(tenths / 10).text,
             (unsigned)(tenths % 10));
    return number;
}

struct number amount_signed(enum metric metric, double value)
{
    struct number number;
    snprintf(number.text, sizeof number.text, "%s%.30s",
             value > 0   ? "+"
             : value < 0 ? "-"
                         : "",
             amount_of(metric, fabs(value)).text);
    return number;
}

struct number amount_percent(double difference, double original)
{
    struct number number = {""};
    double percent = original > 0 ? 100 * difference / original : 0;
    if (fabs(percent) >= 0.05)
        snprintf(number.text, sizeof number.text, "%+.*f%%", fabs(percent) < 99.95, percent);
    else if (percent != 0)
        snprintf(number.text, sizeof number.text, "%c<0.1%%", percent > 0 ? '+' : '-');
    return number;
}
