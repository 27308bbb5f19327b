/* Where the runtime is that trace-ctl run and attach put into a program. */
#ifndef TOOLS_CTL_PROCESS_LINUX_TRACEABLE_H
#define TOOLS_CTL_PROCESS_LINUX_TRACEABLE_H

#include <limits.h>
#include <stdbool.h>

#include "tools/ctl/process/traceable.h"

/* Finds the folder of the runtime that was installed with this tool. */
bool traceable_find_runtime(char folder[PATH_MAX]);

#endif
