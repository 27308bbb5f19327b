/* trace-ctl looks inside running processes, and controls their recording. Its manual is
 * docs/reference/trace-ctl.md. */

#include "tools/analysis/base/append.h"
#include "tools/console/messages.h"
#include "tools/ctl/arguments.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/help.h"
#include "tools/ctl/measure/descendants.h"
#include "tools/platform/system.h"

/* The process that the user names need have no runtime, as long as a descendant has one. */
static bool give_order_to_family(struct arguments *arguments)
{
    struct target target;
    struct descendants descendants = {0};
    bool is_open = target_open(&target, arguments->target_name);
    if (is_open || target.pid)
        descendants_update(&descendants, target.pid, arguments->timeout_ns);
    bool done = is_open ? arguments->command->run(arguments, &target)
                        : (descendants.first && !target.writer) || print_problem(&target);
    for (struct descendant *one = descendants.first; one; one = one->next)
        done &= arguments->command->run(arguments, &one->target);
    if (descendants.omission.bytes)
        print_warning(terminated(&descendants.omission));
    done &= !descendants.failures;
    descendants_deinit(&descendants);
    target_close(&target);
    return done;
}

static bool run_command(struct arguments *arguments)
{
    if (!arguments->target_name)
        return arguments->command->run(arguments, NULL);
    if (arguments->children && arguments->command->is_order)
        return give_order_to_family(arguments);
    struct target target;
    bool is_open = arguments->command->takes_any_process
                       ? target_open_any(&target, arguments->target_name, arguments->is_native)
                       : (arguments->command->needs_no_runtime ? target_find : target_open)(
                             &target, arguments->target_name);
    bool done = is_open ? arguments->command->run(arguments, &target) : print_problem(&target);
    target_close(&target);
    return done;
}

static bool run(struct arguments *arguments)
{
    if (arguments->help)
        print_command_help(arguments->command);
    else if (arguments->version)
        puts(CTL_NAME " " TRACE_VERSION);
    else if (!run_command(arguments))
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
    struct arguments arguments;
    bool done = arguments_init(&arguments, argc, argv) && run(&arguments);
    arguments_deinit(&arguments);
    return done ? arguments.exit_status : STATUS_NO_REPORT;
}
