/* Where the runtime starts and ends on Linux. */
#ifndef RUNTIME_HOOKS_LIFECYCLE_LINUX_CONSTRUCTORS_H
#define RUNTIME_HOOKS_LIFECYCLE_LINUX_CONSTRUCTORS_H

#include <stdbool.h>

/* Set before the constructors run, in a copy of the runtime that leaves all work to another. */
extern bool constructors_are_of_second_copy;

#endif
