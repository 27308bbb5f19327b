/* Implements the part of processes.h that is about whole processes on Windows: whose they are, what
 * they run, and where their files are. */
#include "core/base/path.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/ctl/process/windows/inspect.h"

#include <psapi.h>

#define WRITER_NAME "trace-writer"
#define RUNTIME_NAME L"trace.dll"

enum { ACCOUNT_UNITS = 257, LARGEST_ENVIRONMENT_BYTES = 16 << 20, LIST_STEP_BYTES = 16 << 10 };

enum { MOST_MODULES = 1 << 14, MODULE_ATTEMPTS = 8 };

/* Offsets in RTL_USER_PROCESS_PARAMETERS. The public definition of that struct ends before these
 * members. */
enum { ENVIRONMENT_OFFSET = 0x80, ENVIRONMENT_BYTES_OFFSET = 0x3f0 };

const char PROC_FILES_ARE_HIDDEN[] =
    "does not show its files, since it runs as an administrator or in another session";

/* Windows ignores the two lowest bits of a pid, so a wrong pid could open another process. The pid
 * is therefore checked afterwards. */
HANDLE inspect_process(pid_t pid, DWORD rights)
{
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | rights, false, (DWORD)pid);
    if (!process || GetProcessId(process) == (DWORD)pid)
        return process;
    CloseHandle(process);
    SetLastError(ERROR_INVALID_PARAMETER);
    return NULL;
}

int proc_list_processes(struct buffer *ids)
{
    _Static_assert(sizeof(pid_t) == sizeof(DWORD), "the system fills the list");
    for (DWORD room = LIST_STEP_BYTES, bytes;; room *= 2) {
        DWORD *list = buffer_reserve(ids, room);
        if (!list)
            return ENOMEM;
        if (!EnumProcesses(list, room, &bytes))
            return win32_fail(), errno;
        if (bytes < room) {
            ids->bytes += bytes;
            return 0;
        }
    }
}

static bool read_token(HANDLE process, TOKEN_INFORMATION_CLASS class, void *out, DWORD bytes)
{
    HANDLE token;
    if (!process || !OpenProcessToken(process, TOKEN_QUERY, &token))
        return false;
    bool is_read = GetTokenInformation(token, class, out, bytes, &bytes);
    CloseHandle(token);
    return is_read;
}

struct owner {
    TOKEN_USER token;
    char room[SECURITY_MAX_SID_SIZE];
};

bool proc_is_privileged(void)
{
    TOKEN_ELEVATION elevation;
    return read_token(GetCurrentProcess(), TokenElevation, &elevation, sizeof elevation) &&
           elevation.TokenIsElevated;
}

bool proc_read_status(pid_t id, struct proc_status *status)
{
    *status = (struct proc_status){.pid = id, .own_id = id};
    HANDLE process = inspect_process(id, 0);
    if (!process)
        return GetLastError() == ERROR_ACCESS_DENIED;
    struct owner theirs, ours;
    status->is_ours = read_token(process, TokenUser, &theirs, sizeof theirs) &&
                      read_token(GetCurrentProcess(), TokenUser, &ours, sizeof ours) &&
                      EqualSid(theirs.token.User.Sid, ours.token.User.Sid);
    CloseHandle(process);
    return true;
}

bool proc_read_process(pid_t pid, struct proc_stat *stat)
{
    *stat = (struct proc_stat){.state = 'S'};
    HANDLE process = inspect_process(pid, SYNCHRONIZE);
    if (!process)
        return GetLastError() == ERROR_ACCESS_DENIED;
    if (WaitForSingleObject(process, 0) == WAIT_OBJECT_0)
        stat->state = 'Z';
    FILETIME start, end, kernel, user;
    if (GetProcessTimes(process, &start, &end, &kernel, &user))
        stat->start_time = ((uint64_t)start.dwHighDateTime << 32 | start.dwLowDateTime) * 100;
    PROCESS_BASIC_INFORMATION basics;
    if (NT_SUCCESS(NtQueryInformationProcess(process, ProcessBasicInformation, &basics,
                                             sizeof basics, NULL)))
        stat->parent = (pid_t)basics.InheritedFromUniqueProcessId;
    wchar_t wide[PATH_MAX];
    char path[PATH_MAX];
    if (QueryFullProcessImageNameW(process, 0, wide, &(DWORD){PATH_MAX}) &&
        win32_narrow_path(wide, path, sizeof path))
        snprintf(stat->name, sizeof stat->name, "%.*s", LIVE_GIVEN_NAME_BYTES,
                 (const char *)path_last_part(span_of_text(path)).data);
    CloseHandle(process);
    return true;
}

void proc_put_user(struct buffer *out, pid_t pid)
{
    HANDLE process = inspect_process(pid, 0);
    struct owner owner;
    wchar_t wide[ACCOUNT_UNITS], domain[ACCOUNT_UNITS];
    char name[3 * ACCOUNT_UNITS];
    SID_NAME_USE kind;
    bool is_known = read_token(process, TokenUser, &owner, sizeof owner) &&
                    LookupAccountSidW(NULL, owner.token.User.Sid, wide, &(DWORD){ACCOUNT_UNITS},
                                      domain, &(DWORD){ACCOUNT_UNITS}, &kind) &&
                    win32_narrow(wide, name, sizeof name);
    append(out, is_known ? name : "?");
    if (process)
        CloseHandle(process);
}

static bool read_memory(HANDLE process, const void *base, size_t offset, void *out, size_t bytes)
{
    return ReadProcessMemory(process, (const void *)((uintptr_t)base + offset), out, bytes, NULL);
}

/* Returns the address of the process's parameters in its own memory, or NULL. */
static const void *find_parameters(HANDLE process)
{
    PROCESS_BASIC_INFORMATION basics;
    const void *parameters;
    return NT_SUCCESS(NtQueryInformationProcess(process, ProcessBasicInformation, &basics,
                                                sizeof basics, NULL)) &&
                   read_memory(process, basics.PebBaseAddress, offsetof(PEB, ProcessParameters),
                               (void *)&parameters, sizeof parameters)
               ? parameters
               : NULL;
}

/* Copies text from the other process, and terminates it. The caller frees it. Returns NULL on
 * failure. */
static wchar_t *copy_text(HANDLE process, const void *text, size_t bytes)
{
    wchar_t *copy = calloc(bytes / sizeof *copy + 2, sizeof *copy);
    if (copy && read_memory(process, text, 0, copy, bytes))
        return copy;
    free(copy);
    return NULL;
}

void proc_put_command(struct buffer *out, pid_t pid, pid_t writer)
{
    (void)writer;
    HANDLE process = inspect_process(pid, PROCESS_VM_READ);
    if (!process)
        return;
    UNICODE_STRING line;
    wchar_t *wide =
        read_memory(process, find_parameters(process),
                    offsetof(RTL_USER_PROCESS_PARAMETERS, CommandLine), &line, sizeof line)
            ? copy_text(process, line.Buffer, line.Length)
            : NULL;
    size_t bytes = wide ? 3 * wcslen(wide) + 1 : 0;
    char *room = wide ? buffer_reserve(out, bytes) : NULL;
    if (room && win32_narrow(wide, room, bytes))
        out->bytes += strlen(room);
    free(wide);
    CloseHandle(process);
}

/* Returns the variables, each with a NUL after it, or NULL. The caller frees them. */
static wchar_t *copy_environment(HANDLE process, size_t *units)
{
    const void *parameters = find_parameters(process), *start;
    size_t bytes;
    *units = 0;
    if (!read_memory(process, parameters, ENVIRONMENT_OFFSET, (void *)&start, sizeof start) ||
        !read_memory(process, parameters, ENVIRONMENT_BYTES_OFFSET, &bytes, sizeof bytes) ||
        bytes > LARGEST_ENVIRONMENT_BYTES)
        return NULL;
    wchar_t *block = copy_text(process, start, bytes);
    *units = block ? bytes / sizeof *block : 0;
    return block;
}

static bool has_variable(HANDLE process, const wchar_t *setting)
{
    size_t units;
    wchar_t *block = copy_environment(process, &units);
    bool has = false;
    for (size_t at = 0; at < units; at += wcslen(block + at) + 1)
        has |= _wcsicmp(block + at, setting) == 0;
    free(block);
    return has;
}

void proc_put_environment(struct buffer *out, pid_t pid)
{
    HANDLE process = inspect_process(pid, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ);
    if (!process)
        return;
    size_t units;
    wchar_t *block = copy_environment(process, &units);
    for (size_t at = 0; at < units; at += wcslen(block + at) + 1) {
        size_t bytes = 3 * wcslen(block + at) + 1;
        char *room = buffer_reserve(out, bytes);
        if (room && win32_narrow(block + at, room, bytes))
            out->bytes += strlen(room) + 1;
    }
    free(block);
    CloseHandle(process);
}

/* The list is read while the process runs, so that fails now and then if it is loading a DLL. */
HMODULE inspect_find_runtime(HANDLE process)
{
    static HMODULE modules[MOST_MODULES];
    for (int attempt = 0; attempt < MODULE_ATTEMPTS; attempt++) {
        DWORD bytes = 0;
        bool is_whole = EnumProcessModules(process, modules, sizeof modules, &bytes);
        for (size_t i = 0; is_whole && i < bytes / sizeof(HMODULE) && i < MOST_MODULES; i++) {
            wchar_t name[MAX_PATH];
            is_whole = GetModuleBaseNameW(process, modules[i], name, MAX_PATH);
            if (is_whole && _wcsicmp(name, RUNTIME_NAME) == 0)
                return modules[i];
        }
        if (is_whole)
            break;
    }
    return NULL;
}

enum proc_runtime proc_find_runtime(pid_t pid)
{
    HANDLE process = inspect_process(pid, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ);
    if (!process)
        return RUNTIME_HIDDEN;
    enum proc_runtime runtime = !inspect_find_runtime(process)             ? RUNTIME_ABSENT
                                : has_variable(process, L"TRACE_MODE=off") ? RUNTIME_OFF
                                                                           : RUNTIME_PRESENT;
    CloseHandle(process);
    return runtime;
}

static HANDLE open_section(const char *scope, pid_t pid)
{
    char name[64];
    snprintf(name, sizeof name, "%s\\" LIVE_SECTION_PREFIX "%d", scope, pid);
    return OpenFileMappingA(FILE_MAP_READ, false, name);
}

/* Reads the path that the runtime publishes in a named section of shared memory. Returns 0 or an
 * errno value. */
static int read_announcement(pid_t pid, char *path, size_t bytes)
{
    HANDLE section = open_section("Global", pid);
    if (!section && GetLastError() != ERROR_ACCESS_DENIED)
        section = open_section("Local", pid);
    const char *view =
        section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, LIVE_SECTION_BYTES) : NULL;
    int error = view ? 0 : (win32_fail(), errno);
    if (view && (size_t)snprintf(path, bytes, "%.*s", LIVE_SECTION_BYTES, view) >= bytes)
        error = ENAMETOOLONG;
    if (view)
        UnmapViewOfFile(view);
    if (section)
        CloseHandle(section);
    return error;
}

/* Listing threads is too slow to do for every process, so this first checks that the process has
 * the runtime. */
pid_t proc_find_writer(pid_t pid)
{
    char path[PATH_MAX];
    return read_announcement(pid, path, sizeof path) == 0 ||
                   proc_find_runtime(pid) == RUNTIME_PRESENT
               ? inspect_find_thread(pid, WRITER_NAME)
               : 0;
}

static void take_file(struct proc_files *files, char name[PATH_MAX], const char *suffix)
{
    char path[PATH_MAX + sizeof LIVE_SUFFIX];
    snprintf(path, sizeof path, "%s%s", files->trace_path, suffix);
    int descriptor = regular_file_open(path);
    files->is_denied |= descriptor < 0 && access(path, R_OK) != 0 && errno == EACCES;
    if (descriptor < 0)
        return;
    memcpy(name, path, PATH_MAX);
    close(descriptor);
}

static bool shares_session(pid_t pid)
{
    DWORD theirs, ours;
    return ProcessIdToSessionId((DWORD)pid, &theirs) &&
           ProcessIdToSessionId(GetCurrentProcessId(), &ours) && theirs == ours;
}

int proc_find_files(pid_t pid, pid_t writer, struct proc_files *files)
{
    (void)writer;
    *files = (struct proc_files){0};
    int error = read_announcement(pid, files->trace_path, PATH_MAX - strlen(LIVE_SUFFIX));
    if (error == ENOENT)
        return shares_session(pid) ? 0 : EACCES;
    if (error)
        return error;
    take_file(files, files->trace, "");
    take_file(files, files->live, LIVE_SUFFIX);
    files->is_moved = !files->trace[0] && access(files->trace_path, F_OK) != 0 && errno == ENOENT;
    return 0;
}

/* Windows does not let a loaded file change, but the file may have been renamed to make way for
 * another build. */
int proc_open_module(pid_t pid, pid_t writer, uint64_t address, const char *path,
                     struct buffer *memo)
{
    (void)writer, (void)memo;
    HANDLE process = inspect_process(pid, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ);
    if (!process)
        return -1;
    wchar_t wide[PATH_MAX];
    char name[PATH_MAX] = WIN32_DEVICE_ROOT;
    size_t root_bytes = strlen(name);
    int descriptor = GetMappedFileNameW(process, (void *)address, wide, PATH_MAX) &&
                             win32_narrow_path(wide, name + root_bytes, PATH_MAX - root_bytes)
                         ? regular_file_open(name)
                         : -1;
    CloseHandle(process);
    return descriptor >= 0 ? descriptor : regular_file_open(path);
}

bool proc_find_path(pid_t writer, const char *path, char name[PATH_MAX])
{
    (void)writer;
    return snprintf(name, PATH_MAX, "%s", path) < PATH_MAX && access(name, F_OK) == 0;
}
