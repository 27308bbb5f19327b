/* The constructor and the destructor, with which the runtime starts and ends on Linux. */
#ifndef RUNTIME_HOOKS_LIFECYCLE_LINUX_CONSTRUCTORS_H
#define RUNTIME_HOOKS_LIFECYCLE_LINUX_CONSTRUCTORS_H

#include <stdbool.h>

/* dlmopen may load a second copy of the runtime, which leaves all work to the first.
 * link/rebinding.c sets this in such a copy, before its constructors run. */
extern bool constructors_are_of_second_copy;

#endif
