/* Opens other processes on Windows, and finds their threads. For the files of this folder. */
#ifndef TOOLS_CTL_PROCESS_WINDOWS_INSPECT_H
#define TOOLS_CTL_PROCESS_WINDOWS_INSPECT_H

#include "tools/ctl/process/processes.h"
#include "tools/platform/windows/win32.h"

#include <winternl.h>

/* Opens a process with the right to query it, plus `rights`. On failure it returns NULL, and
 * GetLastError says why. */
HANDLE inspect_process(pid_t pid, DWORD rights);

/* Where the process has trace.dll, or NULL. It needs the right to read the memory. */
HMODULE inspect_find_runtime(HANDLE process);

/* Opens the thread that was created after `previous`, or the process's first for NULL. Returns NULL
 * if there is none yet. `previous` stays open, and may have ended. */
HANDLE inspect_next_thread(HANDLE process, HANDLE previous, DWORD rights);

/* Sets the name in `stat` to the thread's description. */
void inspect_thread_name(HANDLE thread, struct proc_stat *stat);

/* What the scheduler knows of a thread. */
struct thread_activity {
    char state;        /* as in struct proc_stat, or 0 if the system does not tell, as under Wine */
    bool is_ready;     /* it is in state R, but waits for a processor */
    uint64_t cpu_ns;   /* moves in steps of up to 16 ms */
    uint32_t switches; /* how often it has got a processor */
};

struct thread_activity inspect_thread_activity(HANDLE thread);

/* Returns the id of the process's thread that has this description, or 0. */
pid_t inspect_find_thread(pid_t pid, const char *name);

#endif
