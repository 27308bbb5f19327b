/* trace-ctl start and trace-ctl stop: switch the recording of a process on and off. */
#include "tools/analysis/output/base/numbers.h"
#include "tools/console/messages.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/commands/options.h"
#include "tools/ctl/process/control.h"

static bool start(struct arguments *arguments, struct target *target)
{
    struct order order = {LIVE_START, arguments->duration_ns, .timeout_ns = arguments->timeout_ns};
    if (!control_send(target, &order))
        return print_problem(target);
    const char *verb = order.result ? "was recording already, and goes on" : "records";
    if (arguments->duration_ns)
        print_result("%s %s for %s: %s", target->title, verb,
                     number_duration(arguments->duration_ns).text, target->trace_path);
    else
        print_result("%s %s: %s", target->title, verb, target->trace_path);
    return true;
}

static bool stop(struct arguments *arguments, struct target *target)
{
    struct order order = {LIVE_STOP, .timeout_ns = arguments->timeout_ns};
    if (!control_send(target, &order))
        return print_problem(target);
    print_result("%s %s %s%s: %s", target->title, order.result ? "was" : "is",
                 target_flags(target) & LIVE_DORMANT ? "dormant" : "paused",
                 order.result ? " already" : "", target->trace_path);
    return true;
}

static const struct option START_OPTIONS[] = {
    {OPTION_FOR, .help = "pause again after this long"},
    {OPTION_CHILDREN},
    {OPTION_TIMEOUT},
    {0},
};

const struct command COMMAND_START = {
    .name = "start",
    .help = "begin recording",
    .options = START_OPTIONS,
    .has_target = true,
    .is_order = true,
    .run = start,
};

static const struct option STOP_OPTIONS[] = {
    {OPTION_CHILDREN},
    {OPTION_TIMEOUT},
    {0},
};

const struct command COMMAND_STOP = {
    .name = "stop",
    .help = "pause recording",
    .options = STOP_OPTIONS,
    .has_target = true,
    .is_order = true,
    .run = stop,
};
