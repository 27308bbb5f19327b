/* Clocks and facts about the process on Windows. */
#include <string.h>

#include "core/base/array.h"
#include "core/format/live.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/text.h"
#include "runtime/platform/windows/system.h"

#define NS_FROM_1601_TO_1970 (UINT64_C(11644473600) * NS_PER_S)

uint64_t os_monotonic_ns(void)
{
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = (uint64_t)count.QuadPart, hertz = (uint64_t)frequency.QuadPart;
    return ticks / hertz * NS_PER_S + ticks % hertz * NS_PER_S / hertz;
}

uint64_t os_wall_ns(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return system_ns_of(now) - NS_FROM_1601_TO_1970;
}

void os_use_fast_clock(uintptr_t vdso)
{
    (void)vdso;
}

const char *os_objection_to_ticks(void)
{
    return NULL;
}

uint64_t os_process_id(void)
{
    return GetCurrentProcessId();
}

struct os_process os_describe_process(void)
{
    KEEP_LAST_ERROR;
    struct os_process process = {.pid = os_process_id()};
    HANDLE handle = GetCurrentProcess();
    PROCESS_BASIC_INFORMATION basics;
    FILETIME times[4];
    if (NtQueryInformationProcess(handle, ProcessBasicInformation, &basics, sizeof basics, NULL) >=
        0)
        process.parent_pid = basics.InheritedFromUniqueProcessId;
    if (GetProcessTimes(handle, &times[0], &times[1], &times[2], &times[3]))
        process.start_time = system_ns_of(times[0]);
    return process;
}

/* Only services and administrators may make a global section. */
static char *create_announcement(const char *scope)
{
    struct buffer name = {0}, wide = {0};
    struct private_access private;
    const wchar_t *wide_name = system_path(
        text_append(&name, "%s/" LIVE_SECTION_PREFIX "%zu", scope, os_process_id()), &wide);
    HANDLE section = wide_name
                         ? CreateFileMappingW(INVALID_HANDLE_VALUE, system_private_access(&private),
                                              PAGE_READWRITE, 0, LIVE_SECTION_BYTES, wide_name)
                         : NULL;
    buffer_deinit(&name);
    buffer_deinit(&wide);
    char *view = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, LIVE_SECTION_BYTES) : NULL;
    system_take(BELONGING_HANDLE, section);
    system_take(BELONGING_VIEW, view);
    return view;
}

void os_announce_trace(const char *path)
{
    KEEP_LAST_ERROR;
    static char *announcement;
    if (!announcement)
        announcement = create_announcement("Global");
    if (!announcement)
        announcement = create_announcement("Local");
    if (announcement && strlen(path) < LIVE_SECTION_BYTES)
        memcpy(announcement, path, strlen(path) + 1);
}

/* The value only has to differ between runs. It need not be hard to guess. */
uint64_t os_random(void)
{
    uint64_t value = os_wall_ns() ^ os_process_id() << 40;
    for (int round = 0; round < 2; round++)
        value = (value ^ value >> 31 ^ cpu_ticks()) * 0x9e3779b97f4a7c15u;
    return value ^ value >> 32;
}

void os_program_path(struct buffer *out)
{
    const UNICODE_STRING *path =
        &NtCurrentTeb()->ProcessEnvironmentBlock->ProcessParameters->ImagePathName;
    KEEP_LAST_ERROR;
    system_put_path(out, path->Buffer, path->Length / sizeof *path->Buffer);
}

/* A running program cannot be replaced under its name without being moved first. */
const char *os_program_file(void)
{
    static struct buffer *_Atomic known;
    struct buffer *path = known ? NULL : os_map(sizeof *path);
    if (path) {
        os_program_path(path);
        text_of(path);
        known = path;
    }
    return known && known->data ? (const char *)known->data : "";
}

/* Splits the command line as the C runtimes do: backslashes are special only before a quote. */
void os_arguments(struct buffer *out)
{
    KEEP_LAST_ERROR;
    struct buffer line = {0};
    system_put_text(&line, GetCommandLineW(), (size_t)lstrlenW(GetCommandLineW()));
    bool is_quoted = false;
    for (const char *at = text_of(&line); *at; at++) {
        size_t slashes = 0;
        while (at[slashes] == '\\')
            slashes++;
        buffer_put(out, at, at[slashes] == '"' ? slashes / 2 : slashes);
        at += slashes;
        if (!*at)
            break;
        if (*at == '"' && slashes % 2 == 0)
            is_quoted = !is_quoted;
        else if (*at > ' ' || *at < 0 || is_quoted)
            buffer_put(out, at, 1);
        else if ((unsigned char)at[1] > ' ')
            buffer_put(out, "", 1);
    }
    buffer_deinit(&line);
}

void os_host_name(struct buffer *out)
{
    KEEP_LAST_ERROR;
    wchar_t name[MAX_COMPUTERNAME_LENGTH + 1];
    DWORD count = GetEnvironmentVariableW(L"COMPUTERNAME", name, COUNT_OF(name));
    system_put_text(out, name, count < COUNT_OF(name) ? count : 0);
}
