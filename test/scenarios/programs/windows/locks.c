// Waits for a critical section and for an SRW lock, which another thread holds.
#include <windows.h>

#define NOINLINE __attribute__((noinline))

CRITICAL_SECTION section;
SRWLOCK slim;
static volatile LONG stage;

static void await_stage(LONG wanted)
{
    while (stage < wanted)
        Sleep(1);
}

NOINLINE static DWORD WINAPI hold_both(void *unused)
{
    EnterCriticalSection(&section);
    AcquireSRWLockExclusive(&slim);
    stage = 1;
    await_stage(2);
    Sleep(200);
    LeaveCriticalSection(&section);
    await_stage(3);
    Sleep(200);
    ReleaseSRWLockExclusive(&slim);
    return unused != NULL;
}

NOINLINE static void wait_for_section(void)
{
    stage = 2;
    EnterCriticalSection(&section);
    LeaveCriticalSection(&section);
}

NOINLINE static void wait_for_slim(void)
{
    stage = 3;
    AcquireSRWLockShared(&slim);
    ReleaseSRWLockShared(&slim);
}

int main(void)
{
    InitializeCriticalSection(&section);
    HANDLE thread = CreateThread(NULL, 0, hold_both, NULL, 0, NULL);
    await_stage(1);
    wait_for_section();
    wait_for_slim();
    return (int)WaitForSingleObject(thread, INFINITE);
}
