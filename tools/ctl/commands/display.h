/* Shows the results and errors that several commands have in common. For commands/. */
#ifndef TOOLS_CTL_COMMANDS_DISPLAY_H
#define TOOLS_CTL_COMMANDS_DISPLAY_H

#include "tools/ctl/commands/command.h"
#include "tools/ctl/measure/names.h"

/* Writes a view of the profile as the options ask, followed by the profile's warnings. `names` may
 * be NULL. */
bool display_profile(struct arguments *arguments, const struct view *view, struct profile *profile,
                     struct names *names);

/* These print an error and return false, so that the caller can return their result. */
bool print_problem(const struct target *target);
bool print_dormant(const struct arguments *arguments, const struct target *target);

#endif
