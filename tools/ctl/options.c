#include "tools/ctl/options.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/quantity.h"
#include "tools/analyze/messages.h"
#include "tools/platform/system.h"

enum { HIGHEST_RATE = 1000000 };

const struct command *const COMMANDS[] = {
    &COMMAND_LIST,  &COMMAND_STACKS, &COMMAND_TOP,      &COMMAND_SAMPLE,
    &COMMAND_START, &COMMAND_STOP,   &COMMAND_SNAPSHOT, NULL,
};

static struct call *call_of(struct request *request)
{
    _Static_assert(offsetof(struct call, report) == 0, "options are given the request");
    return (struct call *)request;
}

static bool parse_duration(const char *option, const char *value, uint64_t *ns)
{
    return (quantity_parse_duration(span_of_text(value), ns) && *ns) ||
           print_error("%s takes a duration above 0, such as 10s or 500ms, not '%s'", option,
                       value);
}

static bool parse_number(const char *option, const char *value, uint32_t highest, uint32_t *number)
{
    unsigned long long parsed = value[strspn(value, "0123456789")] ? 0 : strtoull(value, NULL, 10);
    *number = (uint32_t)parsed;
    return (parsed >= 1 && parsed <= highest) ||
           print_error("%s takes a whole number from 1 to %u, not '%s'", option, highest, value);
}

static bool set_duration(struct request *request, const char *value)
{
    return parse_duration("--for", value, &call_of(request)->duration_ns);
}

static bool set_interval(struct request *request, const char *value)
{
    return parse_duration("--interval", value, &call_of(request)->interval_ns);
}

static bool set_timeout(struct request *request, const char *value)
{
    return parse_duration("--timeout", value, &call_of(request)->timeout_ns);
}

static bool set_rate(struct request *request, const char *value)
{
    return parse_number("--rate", value, HIGHEST_RATE, &call_of(request)->rate);
}

static bool set_count(struct request *request, const char *value)
{
    return parse_number("--count", value, UINT32_MAX, &call_of(request)->count);
}

static bool set_output(struct request *request, const char *value)
{
    system_tidy_path((char *)value);
    call_of(request)->output_path = value;
    return value[0] || print_error("--output needs a value: --output FILE");
}

static const struct option OWN_OPTIONS[] = {
    {.name = "for", .value = "TIME", .help = "how long (10s)", .set = set_duration},
    {.name = "rate", .value = "N", .help = "samples a second (1000)", .set = set_rate},
    {.name = "interval",
     .value = "TIME",
     .help = "what each table covers (1s)",
     .set = set_interval},
    {.name = "count", .value = "N", .help = "end after N tables", .set = set_count},
    {.name = "timeout",
     .value = "TIME",
     .help = "how long to wait for the process's answer (30s)",
     .set = set_timeout},
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "write a trace there, for trace-analyze",
     .set = set_output},
    {0},
};

/* It has no name if there is no such option. */
static struct option find_option(struct span name)
{
    for (const struct option *option = OWN_OPTIONS; option->name; option++)
        if (span_equal(name, span_of_text(option->name)))
            return *option;
    for (const struct option *option = OPTIONS; option->name; option++)
        if (span_equal(name, span_of_text(option->name)))
            return (struct option){
                .name = option->name, .value = option->value, .help = option->help};
    for (const struct view *const *view = VIEWS; *view; view++)
        if (span_equal(name, span_of_text((*view)->name)))
            return (struct option){
                .name = (*view)->name, .value = (*view)->value, .help = (*view)->help};
    return (struct option){0};
}

bool next_option(const char **list, struct option *option)
{
    for (*option = (struct option){0}; **list && !option->name;) {
        size_t bytes = strcspn(*list, " ");
        *option = find_option((struct span){*list, bytes});
        *list += bytes + 1;
    }
    return option->name != NULL;
}
