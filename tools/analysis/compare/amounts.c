#include "tools/analysis/compare/amounts.h"

#include <math.h>
#include <stdio.h>

#include "tools/analysis/report/ranges.h"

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

struct change_texts amounts_of_change(enum metric metric, struct change change)
{
    if (change.is_bounded && change.verdict == VERDICT_NOISE)
        return (struct change_texts){{"?"}, {""}};
    bool is_bound = change.is_bounded && change.verdict == VERDICT_CHANGED;
    bool grows = change.now > change.base;
    if (is_bound) {
        change.base = grows ? change.base_range.high : change.base_range.low;
        change.now = grows ? change.now_range.low : change.now_range.high;
    }
    const char *mark = !is_bound ? "" : grows ? ">" : "<";
    struct number percent = amount_percent(change.now - change.base, change.base);
    struct change_texts texts = {0};
    snprintf(texts.difference.text, sizeof texts.difference.text, "%s%.30s",
             change.verdict == VERDICT_NOISE ? "~" : mark,
             amount_signed(metric, change.now - change.base).text);
    if (percent.text[0])
        snprintf(texts.percent.text, sizeof texts.percent.text, "%s%.30s", mark, percent.text);
    return texts;
}

struct number amount_of_side(enum metric metric, double value, struct range range)
{
    if (!(value >= 0 && range.high < 0x1p63) ||
        !range_is_wide(
            (struct figure_range){(uint64_t)range.low, (uint64_t)value, (uint64_t)range.high}))
        return amount_of(metric, value);
    return number_duration_range((uint64_t)range.low, (uint64_t)range.high);
}
