/* Implements the part of system.h that faces the user on Windows: arguments, the console and
 * interruptions. */
#include <stdatomic.h>

#include "core/base/array.h"
#include "tools/platform/clock.h"
#include "tools/platform/system.h"
#include "tools/platform/windows/win32.h"

#include <mmsystem.h>
#include <shellapi.h>

enum { STREAM_BUFFER_BYTES = 64 << 10, HIGH_RESOLUTION_TIMER = 2 };

/* The console's settings as we found them. They are restored at the end, because the console
 * outlives this process. */
static struct {
    UINT code_page;
    DWORD mode;
    HANDLE output;
} found;

void win32_restore_console(void)
{
    if (found.code_page)
        SetConsoleOutputCP(found.code_page);
    if (found.output)
        SetConsoleMode(found.output, found.mode);
    found.code_page = 0;
    found.output = NULL;
}

static void finish(void)
{
    fflush(stdout);
    win32_restore_console();
}

void win32_die(DWORD status)
{
    win32_restore_console();
    TerminateProcess(GetCurrentProcess(), status);
    abort();
}

/* The tools call raise only inside a signal's handler, in order to die of that signal. */
int raise(int number)
{
    (void)number;
    win32_die(STATUS_CONTROL_C_EXIT);
}

static HANDLE interruption;
static atomic_bool interrupted;

static BOOL WINAPI handle_event(DWORD event)
{
    if (!interruption || (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT))
        win32_die(STATUS_CONTROL_C_EXIT);
    interrupted = true;
    return SetEvent(interruption);
}

static void prepare_console(void)
{
    if (isatty(STDOUT_FILENO) || isatty(STDERR_FILENO)) {
        found.code_page = GetConsoleOutputCP();
        SetConsoleOutputCP(CP_UTF8);
    }
    HANDLE output = win32_handle_of(STDOUT_FILENO);
    if (GetConsoleMode(output, &found.mode)) {
        found.output = output;
        SetConsoleMode(output,
                       (found.mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING) &
                           ~(DWORD)DISABLE_NEWLINE_AUTO_RETURN);
    }
    SetConsoleCtrlHandler(handle_event, true);
    atexit(finish);
}

/* The arguments are read again as UTF-16, because those of main have lost any character that the
 * system's code page lacks. */
static bool read_arguments(int *argc, char ***argv)
{
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), argc);
    *argv = wide ? calloc((size_t)*argc + 1, sizeof **argv) : NULL;
    bool ok = *argv != NULL;
    for (int i = 0; ok && i < *argc; i++) {
        size_t bytes = 3 * wcslen(wide[i]) + 1;
        (*argv)[i] = malloc(bytes);
        ok = (*argv)[i] && win32_narrow(wide[i], (*argv)[i], bytes);
    }
    LocalFree((void *)wide);
    return ok;
}

bool system_start(int *argc, char ***argv)
{
    /* A path in a trace may name a drive that has no disk, which must not bring up a dialog. */
    SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS);
    _fmode = _O_BINARY;
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        _setmode(descriptor, _O_BINARY);
    setvbuf(stdout, NULL, _IOFBF, STREAM_BUFFER_BYTES);
    setvbuf(stderr, NULL, _IONBF, 0);
    prepare_console();
    return read_arguments(argc, argv);
}

struct system_terminal system_terminal_of(int descriptor)
{
    HANDLE console = win32_handle_of(descriptor);
    DWORD mode;
    struct system_terminal terminal = {
        .takes_escapes =
            GetConsoleMode(console, &mode) && mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING,
        .takes_unicode = GetConsoleOutputCP() == CP_UTF8,
    };
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (GetConsoleScreenBufferInfo(console, &screen)) {
        terminal.columns = (size_t)screen.srWindow.Right - (size_t)screen.srWindow.Left + 1;
        terminal.rows = (size_t)screen.srWindow.Bottom - (size_t)screen.srWindow.Top + 1;
    }
    return terminal;
}

/* Windows has no call for this. These are the main blocks of marks, of East Asian scripts and of
 * emoji. */
int system_character_columns(uint32_t code)
{
    static const struct {
        uint32_t first, last;
        int columns;
    } BLOCKS[] = {
        {0x300, 0x36f, 0},     {0x1100, 0x115f, 2},   {0x1ab0, 0x1aff, 0},   {0x1dc0, 0x1dff, 0},
        {0x200b, 0x200f, 0},   {0x20d0, 0x20ff, 0},   {0x2e80, 0x303e, 2},   {0x3099, 0x309a, 0},
        {0x3041, 0xa4cf, 2},   {0xac00, 0xd7a3, 2},   {0xf900, 0xfaff, 2},   {0xfe00, 0xfe0f, 0},
        {0xfe30, 0xfe6f, 2},   {0xff01, 0xff60, 2},   {0xffe0, 0xffe6, 2},   {0x1f300, 0x1f64f, 2},
        {0x1f680, 0x1f6ff, 2}, {0x1f900, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
    };
    for (size_t i = 0; i < COUNT_OF(BLOCKS); i++)
        if (code >= BLOCKS[i].first && code <= BLOCKS[i].last)
            return BLOCKS[i].columns;
    return 1;
}

struct host_name system_host_name(void)
{
    struct host_name name = {""};
    GetComputerNameExA(ComputerNameDnsHostname, name.text, &(DWORD){sizeof name.text});
    return name;
}

unsigned system_processor_count(void)
{
    DWORD_PTR allowed, all;
    return GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed
               ? (unsigned)__builtin_popcountll(allowed)
               : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void system_catch_interruptions(void)
{
    if (!interruption)
        interruption = CreateEventW(NULL, true, false, NULL);
}

bool system_was_interrupted(void)
{
    return interrupted;
}

/* Before Windows 10 1803, timers are only as fine as the system's tick. */
static HANDLE create_timer(void)
{
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    if (timer)
        return timer;
    timeBeginPeriod(1);
    return CreateWaitableTimerExW(NULL, NULL, 0, TIMER_ALL_ACCESS);
}

void system_sleep_until(uint64_t monotonic_ns)
{
    static _Thread_local HANDLE timer;
    if (!timer)
        timer = create_timer();
    uint64_t now = now_ns();
    if (monotonic_ns <= now)
        return;
    LARGE_INTEGER due = {.QuadPart = -(LONGLONG)((monotonic_ns - now) / 100 + 1)};
    if (SetWaitableTimer(timer, &due, 0, NULL, NULL, false))
        WaitForMultipleObjects(interruption ? 2 : 1, (HANDLE[]){timer, interruption}, false,
                               INFINITE);
    else
        Sleep(1);
}
