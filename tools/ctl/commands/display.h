/* What the commands share in showing results. For commands/. */
#ifndef TOOLS_CTL_COMMANDS_DISPLAY_H
#define TOOLS_CTL_COMMANDS_DISPLAY_H

#include "tools/ctl/commands/command.h"
#include "tools/ctl/measure/names.h"

/* Writes a view of the profile as the call asks, and then its warnings. */
bool display_profile(struct arguments *arguments, const struct view *view, struct profile *profile,
                     struct names *names);

/* These are always false, for the caller to return. */
bool print_problem(const struct target *target);
bool print_dormant(const struct arguments *arguments, const struct target *target);

#endif
