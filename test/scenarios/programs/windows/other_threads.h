// Wine 8 can deadlock when a process ends while one of its other threads holds a lock of Wine's.
// A suspended thread holds none.
#ifndef SCENARIOS_OTHER_THREADS_H
#define SCENARIOS_OTHER_THREADS_H

#include <windows.h>

#include <tlhelp32.h>

__attribute__((no_instrument_function)) static void suspend_other_threads(void)
{
    HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {sizeof entry, 0, 0, 0, 0, 0, 0};
    for (BOOL is_next = Thread32First(all, &entry); is_next; is_next = Thread32Next(all, &entry)) {
        if (entry.th32OwnerProcessID != GetCurrentProcessId() ||
            entry.th32ThreadID == GetCurrentThreadId())
            continue;
        HANDLE thread = OpenThread(THREAD_ALL_ACCESS, FALSE, entry.th32ThreadID);
        // Asking for the registers waits until the thread has stopped.
        CONTEXT context;
        context.ContextFlags = CONTEXT_CONTROL;
        SuspendThread(thread);
        GetThreadContext(thread, &context);
    }
}

#endif
