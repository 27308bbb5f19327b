/* Steps from a frame to its caller as the unwind tables say. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_RULE_STEP_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_RULE_STEP_H

#include "tools/ctl/sampling/linux/walk/walk.h"

/* A failure leaves the registers as they were. */
bool step_by_rule(struct walk *walk, const struct unwind_rule *rule);

#endif
