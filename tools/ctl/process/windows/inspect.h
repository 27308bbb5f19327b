/* Opens other processes on Windows, and finds their threads. For the files of this folder. */
#ifndef TOOLS_CTL_PROCESS_WINDOWS_INSPECT_H
#define TOOLS_CTL_PROCESS_WINDOWS_INSPECT_H

#include "tools/ctl/process/processes.h"
#include "tools/platform/windows/win32.h"

#include <winternl.h>

/* Opens a process with the right to query it, plus `rights`. On failure it returns NULL, and
 * GetLastError says why. */
HANDLE inspect_process(pid_t pid, DWORD rights);

/* Returns the id of the process's thread that has this description, or 0. */
pid_t inspect_find_thread(pid_t pid, const char *name);

#endif
