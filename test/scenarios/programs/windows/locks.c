// Waits for a critical section and for an SRW lock, which another thread holds.
#include <windows.h>

#include "../values/contention.h"

CRITICAL_SECTION section;
SRWLOCK slim;
static volatile int stage;

static void await_stage(int wanted)
{
    while (stage < wanted)
        Sleep(1);
}

NOINLINE static DWORD WINAPI hold_both(void *unused)
{
    EnterCriticalSection(&section);
    AcquireSRWLockExclusive(&slim);
    await_waiter(&section, sizeof section, &stage);
    LeaveCriticalSection(&section);
    await_waiter(&slim, sizeof slim, &stage);
    ReleaseSRWLockExclusive(&slim);
    return unused != NULL;
}

NOINLINE static void wait_for_section(void)
{
    EnterCriticalSection(&section);
    LeaveCriticalSection(&section);
}

NOINLINE static void wait_for_slim(void)
{
    AcquireSRWLockExclusive(&slim);
    ReleaseSRWLockExclusive(&slim);
}

int main(void)
{
    InitializeCriticalSection(&section);
    HANDLE thread = CreateThread(NULL, 0, hold_both, NULL, 0, NULL);
    await_stage(1);
    wait_for_section();
    await_stage(2);
    wait_for_slim();
    return (int)WaitForSingleObject(thread, INFINITE);
}
