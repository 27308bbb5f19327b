/* What trace-ctl run and attach need of a program, and where the runtime is that they put into it.
 */
#ifndef TOOLS_CTL_PROCESS_LINUX_TRACEABLE_H
#define TOOLS_CTL_PROCESS_LINUX_TRACEABLE_H

#include <limits.h>
#include <stdbool.h>

/* Why the program in this file cannot be hooked and what to use instead, or NULL. The text
 * continues a sentence that begins with the program's name. */
const char *traceable_objection(const char *path);

/* Finds the folder of the runtime that was installed with this tool. */
bool traceable_find_runtime(char folder[PATH_MAX]);

#endif
