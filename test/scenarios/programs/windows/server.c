/* A process for trace-ctl.exe to look into, with so many workers as its first argument says, and
 * with a second one a spinner. It writes its pid and its parent's into the file `pid`. For each
 * line of input it calls `step` that often, and prints a line. */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>
#include <winternl.h>

#include "named_threads.h"

#define NOINLINE __attribute__((noinline))
#define PLAIN __attribute__((no_instrument_function))

static volatile unsigned long work;

PLAIN static void stay(void)
{
    ReleaseSemaphore(in_place, 1, NULL);
    Sleep(INFINITE);
}

NOINLINE static void wait_for_work(void)
{
    stay();
}

static DWORD WINAPI worker(void *unused)
{
    wait_for_work();
    return unused != NULL;
}

PLAIN static DWORD WINAPI plain(void *unused)
{
    stay();
    return unused != NULL;
}

NOINLINE static void compute(void)
{
    ReleaseSemaphore(in_place, 1, NULL);
    for (;;)
        work++;
}

static DWORD WINAPI spinner(void *unused)
{
    compute();
    return unused != NULL;
}

NOINLINE static void step(void)
{
    work++;
}

NOINLINE static void serve(void)
{
    char line[32] = "0";
    do {
        for (long left = strtol(line, NULL, 10); left > 0; left--)
            step();
        puts("ready");
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin));
}

PLAIN static unsigned long parent_pid(void)
{
    PROCESS_BASIC_INFORMATION basics = {0};
    ((__typeof__(NtQueryInformationProcess) *)(void (*)(void))GetProcAddress(
        GetModuleHandleA("ntdll.dll"), "NtQueryInformationProcess"))(
        GetCurrentProcess(), ProcessBasicInformation, &basics, sizeof basics, NULL);
    return (unsigned long)basics.InheritedFromUniqueProcessId;
}

int main(int argc, char **argv)
{
    FILE *file = fopen("pid", "w");
    if (argc < 2 || !file || fprintf(file, "%lu %lu", GetCurrentProcessId(), parent_pid()) < 0 ||
        fclose(file) != 0)
        return 1;
    in_place = CreateSemaphoreA(NULL, 0, 1, NULL);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
        start(worker, L"w\u00f6rker");
    start(plain, L"plain");
    if (argc > 2)
        start(spinner, L"spinner");
    serve();
    return 0;
}
