#include "tools/ctl/process/windows/launch.h"

#include <shellapi.h>

#include "core/base/array.h"

static bool is_file(const wchar_t *path)
{
    return !(GetFileAttributesW(path) & FILE_ATTRIBUTE_DIRECTORY);
}

static bool find(const char *name, wchar_t found[PATH_MAX])
{
    static const wchar_t *const ENDINGS[] = {L".exe", L".com", L".bat", L".cmd", L""};
    wchar_t wide[PATH_MAX];
    int units = MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, PATH_MAX - 4);
    const wchar_t *folders[] = {L".", _wgetenv(L"PATH"), NULL};
    for (size_t folder = 0; units && folder < COUNT_OF(folders); folder++) {
        for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
            wcscpy(wide + units - 1, ENDINGS[i]);
            if (SearchPathW(folders[folder], wide, NULL, PATH_MAX, found, NULL) - 1 < PATH_MAX &&
                is_file(found))
                return true;
        }
    }
    SetLastError(ERROR_FILE_NOT_FOUND);
    return false;
}

bool launch_find(const char *name, char path[PATH_MAX])
{
    wchar_t found[PATH_MAX];
    return find(name, found) && win32_narrow_path(found, path, PATH_MAX);
}

static int count_words(const wchar_t *line)
{
    int count = 0;
    LocalFree((void *)CommandLineToArgvW(line, &count));
    return count;
}

/* Returns where the last `count` words of a line start. The system tells which spaces lie between
 * words, since it has split our arguments too. */
static wchar_t *last_words(wchar_t *line, int count)
{
    int skipped = count_words(line) - count;
    for (wchar_t *at = line + 1; *at; at++) {
        if (at[-1] != ' ' && at[-1] != '\t')
            continue;
        wchar_t next = at[1];
        at[1] = 0;
        bool is_first = count_words(line) > skipped;
        at[1] = next;
        if (is_first)
            return at;
    }
    return line;
}

bool launch_suspended(char *const *command, PROCESS_INFORMATION *started)
{
    int count = 0;
    while (command[count])
        count++;
    wchar_t program[PATH_MAX];
    wchar_t *line = find(command[0], program) ? _wcsdup(GetCommandLineW()) : NULL;
    if (!line)
        return false;
    STARTUPINFOW start;
    GetStartupInfoW(&start);
    win32_restore_console();
    bool is_started = CreateProcessW(program, last_words(line, count), NULL, NULL, true,
                                     CREATE_SUSPENDED, NULL, NULL, &start, started);
    DWORD error = GetLastError();
    free(line);
    SetLastError(error);
    return is_started;
}
