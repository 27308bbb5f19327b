#include "tools/analysis/compare/rule.h"

#include <stdlib.h>
#include <strings.h>

#include "core/base/quantity.h"
#include "core/base/spelling.h"
#include "tools/analysis/base/append.h"

enum { NEAR_MISS = 2 };

static struct span trimmed(const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    return (struct span){start, (size_t)(end - start)};
}

static bool refuse(struct buffer *error, const char *why)
{
    append(error, why);
    return false;
}

static bool parse_metric(struct rule *rule, struct span word, struct buffer *error)
{
    if (spelling_distance(word, span_of_text("p99.9")) == 0)
        word = span_of_text(METRIC_NAMES[METRIC_P999]);
    if (spelling_distance(word, span_of_text("allocated_bytes")) == 0)
        word = span_of_text(METRIC_NAMES[METRIC_BYTES]);
    size_t least = SIZE_MAX;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        size_t distance = spelling_distance(word, span_of_text(METRIC_NAMES[metric]));
        if (distance < least) {
            least = distance;
            rule->metric = metric;
        }
    }
    if (least == 0)
        return true;
    append_format(error, "'%.*s' is no metric; ", (int)word.bytes, (const char *)word.data);
    if (least <= NEAR_MISS && word.bytes > 2 * least + 1) {
        append_format(error, "did you mean %s?", METRIC_NAMES[rule->metric]);
        return false;
    }
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        append_format(error, "%s%s", metric ? ", " : "choose from ", METRIC_NAMES[metric]);
    return false;
}

/* Accepts digits, and a decimal point too if `fraction` is set. The byte after the span must be
 * neither, because strtod would read on. */
static bool parse_decimal(struct span text, bool fraction, double *number)
{
    char *end;
    *number = strtod(text.data, &end);
    return text.bytes && strspn(text.data, fraction ? "0123456789." : "0123456789") == text.bytes &&
           end == (const char *)text.data + text.bytes;
}

static bool parse_limit(struct rule *rule, const char *start, struct buffer *error)
{
    start += strspn(start, " ");
    if (*start == '=')
        return refuse(error, "a rule compares with >, not >=");
    rule->kind = *start == '+' ? LIMIT_ADDED : LIMIT_ABSOLUTE;
    struct span text = trimmed(start + (*start == '+'), start + strlen(start));
    const char *end = (const char *)text.data + text.bytes;
    if (text.bytes && end[-1] == '%') {
        bool has_sign = rule->kind == LIMIT_ADDED;
        rule->kind = LIMIT_RELATIVE;
        return (has_sign && parse_decimal(trimmed(text.data, end - 1), true, &rule->limit)) ||
               refuse(error, "write growth over the baseline as +10% or +2.5%");
    }
    uint64_t bytes;
    if (rule->metric == METRIC_BYTES) {
        bool is_size = quantity_parse_size(text, &bytes);
        rule->limit = is_size ? (double)bytes : 0;
        return is_size || refuse(error, "a limit on bytes is like 4096, +1M or +10%");
    }
    if (metric_is_count(rule->metric))
        return parse_decimal(text, false, &rule->limit) ||
               refuse(error, rule->metric == METRIC_CALLS
                                 ? "a limit on calls is like 100, +5 or +10%"
                                 : "a limit on allocations is like 100, +5 or +10%");
    uint64_t ns;
    if (!quantity_parse_duration(text, &ns))
        return refuse(error, "a limit on time is like 2ms, +250us or +10%");
    rule->limit = (double)ns;
    return true;
}

/* The rule is split from its end, because a pattern may contain `:` and `>`, and a metric or a
 * limit cannot. */
bool rule_init(struct rule *rule, const char *text, struct buffer *error)
{
    *rule = (struct rule){.text = text};
    const char *sign = strrchr(text, '>');
    if (!sign || strchr(sign, ':'))
        return refuse(error, "a rule is [PATTERN:]METRIC>LIMIT, in quotes so that the shell leaves "
                             "the > alone");
    const char *colon = memrchr(text, ':', (size_t)(sign - text));
    if (!parse_metric(rule, trimmed(colon ? colon + 1 : text, sign), error) ||
        !parse_limit(rule, sign + 1, error))
        return false;
    if (!colon)
        return true;
    if (!pattern_list_add(&rule->patterns, trimmed(text, colon)))
        return refuse(error, "out of memory");
    return rule->patterns.count || refuse(error, "no pattern stands before the colon");
}

void rule_deinit(struct rule *rule)
{
    pattern_list_deinit(&rule->patterns);
}
