/* A command for trace-ctl.exe to sample. It takes the steps that its arguments name, and stays in
 * each until it has been suspended there. Built with PLUGIN, it is a library with that function. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>
#include <winternl.h>

#define NOINLINE __attribute__((noinline))

static volatile unsigned long work;

#ifdef PLUGIN
NOINLINE void PLUGIN(void (*stay)(void))
{
    stay();
    work++;
}

__declspec(dllexport) void enter(void (*stay)(void))
{
    PLUGIN(stay);
    work++;
}
#else
static volatile LONG looks;
static volatile HANDLE victim;

static DWORD WINAPI count_looks(void *thread)
{
    enum { SUSPEND_COUNT = 35 };
    for (ULONG count = 0, earlier = 0;; earlier = count) {
        NtQueryInformationThread(thread, SUSPEND_COUNT, &count, sizeof count, NULL);
        looks += count && !earlier;
        if (count && victim)
            TerminateProcess(victim, 9);
    }
}

NOINLINE static void stay(void)
{
    for (LONG enough = looks + 3; looks < enough;)
        work++;
}

NOINLINE static void descend(int depth)
{
    volatile unsigned char frame[500];
    frame[0] = 1;
    depth ? descend(depth - 1) : stay();
    work += frame[0];
}

NOINLINE static void use_plugin(const char *name)
{
    HMODULE plugin = LoadLibraryA(name);
    ((void (*)(void (*)(void)))(void (*)(void))GetProcAddress(plugin, "enter"))(stay);
    FreeLibrary(plugin);
}

NOINLINE static void run_child(void)
{
    char line[] = "job.exe in_child";
    PROCESS_INFORMATION child;
    if (!CreateProcessA(NULL, line, NULL, NULL, FALSE, 0, NULL, NULL,
                        &(STARTUPINFOA){.cb = sizeof(STARTUPINFOA)}, &child))
        abort();
    WaitForSingleObject(child.hProcess, INFINITE);
}

NOINLINE static void in_child(void)
{
    stay();
    work += 2;
}

NOINLINE static void WINAPI on_fiber(void *first)
{
    stay();
    SwitchToFiber(first);
    work++;
}

/* Ends the sampler, which is our parent, at a moment when it has suspended this thread. */
static void kill_sampler(void)
{
    PROCESS_BASIC_INFORMATION basics;
    NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &basics, sizeof basics,
                              NULL);
    HANDLE sampler = OpenProcess(PROCESS_TERMINATE | SYNCHRONIZE, FALSE,
                                 (DWORD)basics.InheritedFromUniqueProcessId);
    victim = sampler;
    while (WaitForSingleObject(sampler, 0) == WAIT_TIMEOUT)
        for (int i = 0; i < 1000000; i++)
            work++;
}

int main(int argc, char **argv)
{
    HANDLE self = OpenThread(THREAD_ALL_ACCESS, FALSE, GetCurrentThreadId());
    CreateThread(NULL, 0, count_looks, self, 0, NULL);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "deep") == 0)
            descend(400);
        else if (strcmp(argv[i], "child") == 0)
            run_child();
        else if (strcmp(argv[i], "in_child") == 0)
            in_child();
        else if (strcmp(argv[i], "kill") == 0)
            kill_sampler();
        else if (strcmp(argv[i], "fiber") == 0)
            SwitchToFiber(CreateFiber(0, on_fiber, ConvertThreadToFiber(NULL)));
        else
            use_plugin(argv[i]);
    }
    puts("done");
    return 7;
}
#endif
