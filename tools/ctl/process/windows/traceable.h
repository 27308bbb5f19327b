/* What trace-ctl run and attach need of a program, and where the runtime is that they put into it.
 */
#ifndef TOOLS_CTL_PROCESS_WINDOWS_TRACEABLE_H
#define TOOLS_CTL_PROCESS_WINDOWS_TRACEABLE_H

#include "tools/platform/windows/win32.h"

#include "tools/ctl/process/traceable.h"

const char *traceable_process_objection(HANDLE process);

/* Finds the trace.dll that lies beside this tool. */
bool traceable_find_runtime(wchar_t path[PATH_MAX]);

#define TRACEABLE_NO_RUNTIME "trace.dll is missing from the folder of trace-ctl.exe"

#endif
