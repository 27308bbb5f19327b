#include "tools/analysis/sources/debug_info/child_program.h"

#include "tools/analysis/base/append.h"
#include "tools/platform/windows/win32.h"

enum { MOST_UNITS = 32768 };

/* Only the PATH is searched. By default Windows would look in the current folder first, where a
 * program of that name may have arrived together with the trace. */
static bool find_program(const char *name, wchar_t found[MAX_PATH])
{
    const wchar_t *folders = _wgetenv(L"PATH");
    wchar_t wide[MAX_PATH];
    if (!folders || !*folders || !MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, MAX_PATH))
        return false;
    DWORD units = SearchPathW(folders, wide, L".exe", MAX_PATH, found, NULL);
    return units && units < MAX_PATH;
}

static HANDLE inheritable(int descriptor)
{
    HANDLE copy = NULL, self = GetCurrentProcess();
    DuplicateHandle(self, win32_handle_of(descriptor), self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
    return copy;
}

static bool run(const wchar_t *program, wchar_t *line, int input, int output)
{
    SECURITY_ATTRIBUTES inherit = {sizeof inherit, NULL, TRUE};
    STARTUPINFOW start = {
        .cb = sizeof start,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdInput = inheritable(input),
        .hStdOutput = inheritable(output),
        .hStdError = CreateFileW(L"NUL", GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                 &inherit, OPEN_EXISTING, 0, NULL),
    };
    PROCESS_INFORMATION child;
    DWORD status = 1;
    if (CreateProcessW(program, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &status);
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    }
    CloseHandle(start.hStdInput);
    CloseHandle(start.hStdOutput);
    CloseHandle(start.hStdError);
    return status == 0;
}

enum child_outcome child_program_run(const char *const *arguments, int input, int output)
{
    wchar_t program[MAX_PATH], wide[MOST_UNITS];
    if (!find_program(arguments[0], program))
        return CHILD_MISSING;
    /* Plain quotes are enough, because no file name contains a quote or ends with a backslash. */
    struct buffer line = {0};
    for (; *arguments; arguments++)
        append_format(&line, "\"%s\" ", *arguments);
    bool succeeded = MultiByteToWideChar(CP_UTF8, 0, terminated(&line), -1, wide, MOST_UNITS) &&
                     !line.failed && run(program, wide, input, output);
    enum child_outcome failure = line.failed ? CHILD_NO_MEMORY : CHILD_FAILED;
    buffer_deinit(&line);
    return succeeded ? CHILD_SUCCEEDED : failure;
}
