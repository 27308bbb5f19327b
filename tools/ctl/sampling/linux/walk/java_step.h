/* Takes a step of a walk out of code that a JVM has generated. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_JAVA_STEP_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_JAVA_STEP_H

#include "tools/ctl/sampling/linux/walk/walk.h"

/* Adds the frame's methods, and goes on to its caller. Returns false if that cannot be told. */
bool step_in_java(struct walk *walk);

#endif
