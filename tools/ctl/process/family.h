/* Lists a process and all that it started, for --children. One thread at a time. */
#ifndef TOOLS_CTL_PROCESS_FAMILY_H
#define TOOLS_CTL_PROCESS_FAMILY_H

#include "tools/ctl/process/processes.h"

/* Fills the empty `ids` with `pid` and its living descendants, each after its parent. This tool's
 * own process is left out. It reads about every process of the machine. */
void family_list(pid_t pid, struct buffer *ids);

#endif
