#include "tools/ctl/help.h"

#include <stdio.h>
#include <string.h>

#include "core/base/array.h"
#include "tools/analyze/help.h"
#include "tools/ctl/options.h"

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

/* Some of the analyzer's options offer less here, or mean something else. */
static const char *help_for(const struct command *command, const struct option *option)
{
    static const struct {
        const struct command *command; /* NULL for any */
        const char *name, *help;
    } OWN_WORDS[] = {
        {&COMMAND_LIST, "format", "table or json"},
        {&COMMAND_SAMPLE, "format", "table, json, csv, summary, folded and others"},
        {NULL, "format", "table, json or csv"},
        {&COMMAND_SAMPLE, "running", "count a thread only while it runs"},
        {&COMMAND_SAMPLE, "sort", "exclusive, inclusive, waiting or name"},
        {NULL, "sort", "exclusive, inclusive, calls, mean, waiting or name"},
        {&COMMAND_START, "for", "pause again after this long"},
    };
    for (size_t i = 0; i < COUNT_OF(OWN_WORDS); i++)
        if ((!OWN_WORDS[i].command || OWN_WORDS[i].command == command) &&
            strcmp(OWN_WORDS[i].name, option->name) == 0)
            return OWN_WORDS[i].help;
    return option->help;
}

void print_command_help(const struct command *command)
{
    if (!command) {
        print_commands();
        return;
    }
    printf("Usage: " CTL_NAME " %s%s [OPTION...]\n\n%s: %s.\n\nOptions:\n", command->name,
           command->has_target ? " PID" : "", command->name, command->help);
    struct option option;
    for (const char *list = command->options; next_option(&list, &option);) {
        option.help = help_for(command, &option);
        print_option(&option);
    }
}
