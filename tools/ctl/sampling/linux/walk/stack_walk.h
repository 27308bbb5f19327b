/* Walks a stack from its innermost frame to its root. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_STACK_WALK_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_STACK_WALK_H

#include "tools/ctl/sampling/linux/walk/walk.h"

/* Appends to the walk's frames. Returns true if it has reached a function that is known to have no
 * caller. Otherwise the frames end with the last that it is sure of. */
bool stack_walk(struct walk *walk);

#endif
