/* The commands of trace-ctl and their options, from which both parsing and --help work. For
 * tools/ctl/. */
#ifndef TOOLS_CTL_OPTIONS_H
#define TOOLS_CTL_OPTIONS_H

#include "tools/ctl/commands/command.h"

/* NULL ends the list. */
extern const struct command *const COMMANDS[];

/* Takes a name off a command's list. False at its end. An option that is the analyzer's has no
 * `set`. */
bool next_option(const char **list, struct option *option);

#endif
