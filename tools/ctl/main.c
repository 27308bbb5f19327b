/* trace-ctl: looks inside running processes, and controls them. docs/reference/trace-ctl.md is its
 * manual. */

#include "tools/analyze/analysis.h"
#include "tools/analyze/messages.h"
#include "tools/ctl/arguments.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/help.h"
#include "tools/platform/system.h"

static bool run_command(struct call *call)
{
    if (!call->command->has_target)
        return call->command->run(call, NULL);
    struct target target;
    bool done = target_open(&target, call->target_name) ? call->command->run(call, &target)
                                                        : print_problem(&target);
    target_close(&target);
    return done;
}

static bool run(struct call *call)
{
    if (call->help)
        print_command_help(call->command);
    else if (call->version)
        puts(CTL_NAME " " TRACE_VERSION);
    else if (!run_command(call))
        return false;
    return flush_standard_output() && !messages_lacked_memory();
}

int main(int argc, char **argv)
{
    program_name = CTL_NAME;
    if (!system_start(&argc, &argv)) {
        print_no_memory();
        return STATUS_NO_REPORT;
    }
    struct call call;
    bool done = call_init(&call, argc, argv) && run(&call);
    call_deinit(&call);
    return done ? STATUS_REPORTED : STATUS_NO_REPORT;
}
