/* Windows has no exec, so this tool waits for the command, and ends with its status. */
#include "tools/ctl/run/run.h"

#include "core/base/cursor.h"
#include "runtime/injection/windows/injection.h"
#include "tools/console/messages.h"
#include "tools/ctl/process/windows/launch.h"
#include "tools/ctl/process/windows/traceable.h"
#include "tools/platform/system.h"

enum { LONGEST_VARIABLE_UNITS = 32767, NEEDS_ELEVATION = 740 };

static bool put_in_environment(struct span settings)
{
    static wchar_t wide[LONGEST_VARIABLE_UNITS];
    for (size_t at = 0; at < settings.bytes; at += span_text_at(settings, at).bytes + 1) {
        const char *setting = (const char *)settings.data + at;
        if (!MultiByteToWideChar(CP_UTF8, 0, setting, -1, wide, LONGEST_VARIABLE_UNITS))
            return print_error("%.*s would be longer than Windows lets a variable be",
                               (int)strcspn(setting, "="), setting);
        wchar_t *value = wcschr(wide, '=');
        *value++ = 0;
        if (!SetEnvironmentVariableW(wide, value))
            return print_no_memory();
    }
    return true;
}

static bool fail_to_run(const char *name)
{
    DWORD error = GetLastError();
    win32_fail();
    return print_error("cannot run %s: %s", name,
                       error == NEEDS_ELEVATION        ? "it needs an administrator's prompt"
                       : error == ERROR_BAD_EXE_FORMAT ? "it is no Windows program"
                                                       : strerror(errno));
}

static bool start(char *const *command, struct span settings, PROCESS_INFORMATION *started)
{
    char path[PATH_MAX];
    wchar_t runtime[PATH_MAX];
    if (!launch_find(command[0], path))
        return fail_to_run(command[0]);
    const char *objection = traceable_objection(path);
    if (objection)
        return print_error("%s %s", path, objection);
    if (!traceable_find_runtime(runtime))
        return print_error(TRACEABLE_NO_RUNTIME);
    if (!put_in_environment(settings))
        return false;
    if (!launch_suspended(command, started))
        return fail_to_run(command[0]);
    objection = traceable_process_objection(started->hProcess);
    if (!objection &&
        injection_start(started->hProcess, started->hThread, runtime, (struct span){0}))
        return true;
    TerminateProcess(started->hProcess, 1);
    return print_error("%s %s", path, objection ? objection : "does not let its memory be changed");
}

void run_with_runtime(char *const *command, struct span settings)
{
    PROCESS_INFORMATION started = {0};
    /* The console sends Ctrl+C to the command too, which decides what becomes of it. */
    system_catch_interruptions();
    if (!start(command, settings, &started))
        return;
    DWORD status = 1;
    ResumeThread(started.hThread);
    WaitForSingleObject(started.hProcess, INFINITE);
    GetExitCodeProcess(started.hProcess, &status);
    win32_die(status);
}
