// usage: program return|exit|last-thread|terminate|crash
// Ends with status 7 after known calls. In the first two ways, other threads are busy meanwhile.
#include "../program.h"
#include "other_threads.h"

#include <string.h>
#include <windows.h>

static volatile LONG started, sums[2];
static int *volatile nowhere;

NOINLINE static void noise(void)
{
    sums[0]++;
}
NOINLINE static void counted(void)
{
    sums[1]++;
}

static DWORD WINAPI busy(void *unused)
{
    for (InterlockedIncrement(&started); started;)
        noise();
    return unused != NULL;
}

PLAIN static LONG WINAPI on_crash(EXCEPTION_POINTERS *exception)
{
    return exception && TerminateProcess(GetCurrentProcess(), 7);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    SetUnhandledExceptionFilter(on_crash);
    int threads = strcmp(argv[1], "return") == 0 || strcmp(argv[1], "exit") == 0 ? 3 : 0;
    for (int i = 0; i < threads; i++)
        CHECK(CreateThread(NULL, 0, busy, NULL, 0, NULL));
    while (started < threads)
        Sleep(1);
    for (int i = 0; i < 123456; i++)
        counted();
    if (strcmp(argv[1], "exit") == 0)
        ExitProcess(7);
    if (strcmp(argv[1], "last-thread") == 0)
        ExitThread(7);
    if (strcmp(argv[1], "terminate") == 0 || strcmp(argv[1], "crash") == 0)
        suspend_other_threads();
    if (strcmp(argv[1], "terminate") == 0)
        TerminateProcess(GetCurrentProcess(), 7);
    if (strcmp(argv[1], "crash") == 0)
        *nowhere = 1;
    return 7;
}
