/* Turns the command line of trace-ctl into a call. For main.c. */
#ifndef TOOLS_CTL_ARGUMENTS_H
#define TOOLS_CTL_ARGUMENTS_H

#include "tools/ctl/commands/command.h"

/* Prints why it fails. Either way the call needs call_deinit. */
bool call_init(struct call *call, int argc, char **argv);
void call_deinit(struct call *call);

#endif
