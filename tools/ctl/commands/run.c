/* trace-ctl run: traces a program that was not rebuilt, and all that it starts. */
#include "tools/ctl/run/run.h"
#include "tools/analysis/base/append.h"
#include "tools/ctl/commands/hooking_options.h"

static bool run(struct arguments *arguments, struct target *target)
{
    (void)target;
    struct buffer settings = {0};
    append(&settings, "TRACE_OUT=");
    if (hooking_output(arguments, &settings) && hooking_settings(arguments, &settings))
        run_with_runtime(arguments->program, buffer_span(&settings));
    buffer_deinit(&settings);
    return false;
}

static const struct option OPTIONS[] = {HOOKING_OPTIONS, {0}};

const struct command COMMAND_RUN = {
    .name = "run",
    .help = "trace a program that was not rebuilt",
    .options = OPTIONS,
    .output = OUTPUT_TRACE,
    .takes_program = true,
    .run = run,
};
