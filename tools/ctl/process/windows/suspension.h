/* Suspends a thread of another process for a moment. Windows would leave that thread suspended for
 * good if trace-ctl were killed meanwhile, so a second process, the guard, stands by to resume it.
 * One thread at a time. */
#ifndef TOOLS_CTL_PROCESS_WINDOWS_SUSPENSION_H
#define TOOLS_CTL_PROCESS_WINDOWS_SUSPENSION_H

#include "tools/platform/windows/win32.h"

/* Starts the guard, which ends with this process. On failure it returns false and sets errno. */
bool suspension_start_guard(void);

/* Needs the guard. Returns how many suspensions the thread had before, or -1 on failure. */
int suspension_begin(HANDLE thread, DWORD id);
void suspension_end(HANDLE thread);

#endif
