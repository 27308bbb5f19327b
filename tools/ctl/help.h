/* Prints trace-ctl's --help, from the tables of commands and options. For main.c. */
#ifndef TOOLS_CTL_HELP_H
#define TOOLS_CTL_HELP_H

#include "tools/ctl/commands/command.h"

/* Prints the list of all commands if `command` is NULL. */
void print_command_help(const struct command *command);

#endif
