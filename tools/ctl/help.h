/* The text of trace-ctl's --help. For main.c. */
#ifndef TOOLS_CTL_HELP_H
#define TOOLS_CTL_HELP_H

#include "tools/ctl/commands/command.h"

/* For NULL, the list of commands. */
void print_command_help(const struct command *command);

#endif
