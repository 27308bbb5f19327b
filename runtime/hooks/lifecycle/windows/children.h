/* Passes the runtime on to the processes that a program starts under trace-ctl run, as LD_PRELOAD
 * does on Linux. For the DLL's entry point. */
#ifndef RUNTIME_HOOKS_LIFECYCLE_WINDOWS_CHILDREN_H
#define RUNTIME_HOOKS_LIFECYCLE_WINDOWS_CHILDREN_H

#include "runtime/injection/windows/injection.h"

/* Adds the parent's settings to the environment, where that lacks them. It comes before the
 * settings are read. */
void children_inherit(const struct parcel *parcel);

void children_follow(const struct parcel *parcel);

#endif
