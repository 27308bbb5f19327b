/* trace-ctl start and stop. */
#include "tools/analysis/output/base/numbers.h"
#include "tools/analyze/messages.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/process/control.h"

static bool start(struct call *call, struct target *target)
{
    struct order order = {LIVE_START, call->duration_ns, .timeout_ns = call->timeout_ns};
    if (!control_send(target, &order))
        return print_problem(target);
    const char *verb = order.result ? "was recording already, and goes on" : "records";
    if (call->duration_ns)
        print_result("%s %s for %s: %s", target->title, verb,
                     number_duration(call->duration_ns).text, target->trace_path);
    else
        print_result("%s %s: %s", target->title, verb, target->trace_path);
    return true;
}

static bool stop(struct call *call, struct target *target)
{
    struct order order = {LIVE_STOP, .timeout_ns = call->timeout_ns};
    if (!control_send(target, &order))
        return print_problem(target);
    print_result("%s %s %s%s: %s", target->title, order.result ? "was" : "is",
                 target_flags(target) & LIVE_DORMANT ? "dormant" : "paused",
                 order.result ? " already" : "", target->trace_path);
    return true;
}

const struct command COMMAND_START = {
    .name = "start",
    .help = "begin recording",
    .options = "for timeout ",
    .has_target = true,
    .run = start,
};

const struct command COMMAND_STOP = {
    .name = "stop",
    .help = "pause recording",
    .options = "timeout ",
    .has_target = true,
    .run = stop,
};
