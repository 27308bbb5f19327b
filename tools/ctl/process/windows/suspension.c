/* The guard is trace-ctl.exe again, with a command line that has only GUARD_NAME and two handles:
 * one of the process that it guards, and one of a word of shared memory. That word holds the id of
 * the thread that is suspended, or 0. */
#include "tools/ctl/process/windows/suspension.h"

#include "core/base/array.h"

#define GUARD_NAME L"trace-ctl-guard"

static volatile DWORD *suspended_id;

static volatile DWORD *map_word(HANDLE section)
{
    return MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, sizeof(DWORD));
}

/* To resume a thread that is not suspended does nothing. */
__attribute__((constructor)) static void guard_if_asked(void)
{
    wchar_t *rest = GetCommandLineW();
    if (wcsncmp(rest, GUARD_NAME L" ", COUNT_OF(GUARD_NAME)) != 0)
        return;
    HANDLE guarded = (HANDLE)(uintptr_t)wcstoul(rest + COUNT_OF(GUARD_NAME), &rest, 10);
    volatile DWORD *id = map_word((HANDLE)(uintptr_t)wcstoul(rest, NULL, 10));
    if (id && WaitForSingleObject(guarded, INFINITE) == WAIT_OBJECT_0 && *id)
        ResumeThread(OpenThread(THREAD_SUSPEND_RESUME, false, *id));
    ExitProcess(0);
}

/* The guard gets no console, so that Ctrl+C spares it, and none of our streams, whose reader would
 * wait for it. */
static bool start_with(HANDLE handles[2])
{
    wchar_t path[PATH_MAX], line[64];
    swprintf(line, COUNT_OF(line), GUARD_NAME L" %lu %lu", HandleToULong(handles[0]),
             HandleToULong(handles[1]));
    SIZE_T bytes = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &bytes);
    STARTUPINFOEXW startup = {.StartupInfo.cb = sizeof startup, .lpAttributeList = malloc(bytes)};
    PROCESS_INFORMATION guard;
    bool is_started =
        startup.lpAttributeList && GetModuleFileNameW(NULL, path, PATH_MAX) &&
        InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &bytes) &&
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  (void *)handles, 2 * sizeof(HANDLE), NULL, NULL) &&
        CreateProcessW(path, line, NULL, NULL, true,
                       DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT, NULL, NULL,
                       &startup.StartupInfo, &guard);
    if (is_started) {
        CloseHandle(guard.hThread);
        CloseHandle(guard.hProcess);
    } else {
        win32_fail();
    }
    free(startup.lpAttributeList);
    return is_started;
}

bool suspension_start_guard(void)
{
    if (suspended_id)
        return true;
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, true};
    HANDLE handles[] = {
        OpenProcess(SYNCHRONIZE, true, GetCurrentProcessId()),
        CreateFileMappingW(INVALID_HANDLE_VALUE, &inherited, PAGE_READWRITE, 0, sizeof(DWORD),
                           NULL),
    };
    volatile DWORD *word = handles[0] && handles[1] ? map_word(handles[1]) : NULL;
    if (!word)
        win32_fail();
    else if (start_with(handles))
        suspended_id = word;
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        if (handles[i])
            CloseHandle(handles[i]);
    return suspended_id != NULL;
}

int suspension_begin(HANDLE thread, DWORD id)
{
    *suspended_id = id;
    int earlier = (int)SuspendThread(thread);
    if (earlier < 0)
        *suspended_id = 0;
    return earlier;
}

void suspension_end(HANDLE thread)
{
    ResumeThread(thread);
    *suspended_id = 0;
}
