/* Parses the command line of trace-ctl: a command, its target and its options. For main.c. */
#ifndef TOOLS_CTL_ARGUMENTS_H
#define TOOLS_CTL_ARGUMENTS_H

#include "tools/ctl/commands/command.h"

/* All commands, in the order of --help, followed by NULL. */
extern const struct command *const COMMANDS[];

/* Fills in every default, or prints why it fails. Call arguments_deinit either way. */
bool arguments_init(struct arguments *arguments, int argc, char **argv);
void arguments_deinit(struct arguments *arguments);

#endif
