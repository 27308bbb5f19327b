#include "tools/ctl/help.h"

#include <stdio.h>

#include "tools/ctl/arguments.h"

static void print_commands(void)
{
    puts("Usage: " CTL_NAME " COMMAND PID [OPTION...]\n"
         "\n"
         "Looks inside a running process that has the trace runtime, and starts and stops\n"
         "its recording. The name of its trace can stand for PID.\n"
         "\n"
         "Commands:");
    for (const struct command *const *command = COMMANDS; *command; command++)
        printf("  %-10s%s\n", (*command)->name, (*command)->help);
    puts("\n"
         "`" CTL_NAME " COMMAND --help` lists the options of each.\n"
         "Exit status: 0, or 2 for a wrong call or a process that cannot be reached.");
}

void print_command_help(const struct command *command)
{
    if (!command) {
        print_commands();
        return;
    }
    const char *program =
        command->has_target ? " [-- COMMAND [ARGUMENT...]]" : " [--] COMMAND [ARGUMENT...]";
    const char *target = command->takes_program ? " [PID]" : " PID";
    printf("Usage: " CTL_NAME " %s%s [OPTION...]%s\n\n%s: %s.\n\nOptions:\n", command->name,
           command->has_target ? target : "", command->takes_program ? program : "", command->name,
           command->help);
    print_options(command->options);
}
