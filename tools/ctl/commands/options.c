#include "tools/ctl/commands/options.h"

#include <stdlib.h>

#include "core/base/quantity.h"
#include "tools/console/messages.h"
#include "tools/platform/system.h"

enum { HIGHEST_RATE = 1000000 };

static struct arguments *arguments_of(struct request *request)
{
    _Static_assert(offsetof(struct arguments, request) == 0, "options are given the request");
    return (struct arguments *)request;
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

bool option_set_duration(struct request *request, const char *value)
{
    return parse_duration("--for", value, &arguments_of(request)->duration_ns);
}

bool option_set_interval(struct request *request, const char *value)
{
    return parse_duration("--interval", value, &arguments_of(request)->interval_ns);
}

bool option_set_timeout(struct request *request, const char *value)
{
    return parse_duration("--timeout", value, &arguments_of(request)->timeout_ns);
}

bool option_set_rate(struct request *request, const char *value)
{
    return parse_number("--rate", value, HIGHEST_RATE, &arguments_of(request)->rate);
}

bool option_set_count(struct request *request, const char *value)
{
    return parse_number("--count", value, UINT32_MAX, &arguments_of(request)->count);
}

bool option_set_output(struct request *request, const char *value)
{
    system_tidy_path((char *)value);
    arguments_of(request)->output_path = value;
    return value[0] || print_error("--output needs a value: --output FILE");
}

bool option_set_ctl_format(struct request *request, const char *value)
{
    const struct command *command = arguments_of(request)->command;
    return option_set_format(request, CTL_FORMATS, value) &&
           (!request->format->is_export || command->output == OUTPUT_REPORT ||
            print_error("%s has no --format %s", command->name, request->format->name));
}
