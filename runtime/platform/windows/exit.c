/* ExitProcess ends all other threads wherever they are, and only then tells the DLLs. So the
 * program's calls of it come here first, to let threads finish what they are doing inside the
 * runtime. */
#include "runtime/platform/lasting.h"
#include "runtime/platform/stack_probe.h"
#include "runtime/platform/thread_local.h"
#include "runtime/platform/windows/system.h"

/* A thread that wants to enter the runtime during the exit is held up, but only for a while: it
 * may have the loader's lock, which ExitProcess needs. */
enum { HOLD_UP_MS = 1000, PATIENCE_MS = 10000, STACK_PROBE_BYTES = 8 << 10 };

static LASTING _Atomic uint32_t threads_inside;
static LASTING _Atomic DWORD exiting_thread;
static LASTING _Atomic uint64_t held_until_ms;
__attribute__((used)) static THREAD_LOCAL bool is_inside;

bool system_is_exiting(void)
{
    return exiting_thread || RtlDllShutdownInProgress();
}

static bool is_held_up(void)
{
    return exiting_thread && exiting_thread != GetCurrentThreadId() &&
           GetTickCount64() < held_until_ms && !RtlDllShutdownInProgress();
}

bool os_runs_program_code(void)
{
    extern ULONG _tls_index;
    void *const *blocks;
    __asm__ volatile("mov %%gs:0x58, %0" : "=r"(blocks));
    return blocks && blocks[_tls_index] && !OF_THIS_THREAD(is_inside) && !os_is_hidden_thread();
}

uint64_t os_block_signals(void)
{
    if (OF_THIS_THREAD(is_inside))
        return true;
    stack_probe(STACK_PROBE_BYTES);
    for (threads_inside++; is_held_up(); threads_inside++)
        for (threads_inside--; is_held_up();)
            Sleep(1);
    OF_THIS_THREAD(is_inside) = true;
    return false;
}

/* On Windows the mask says whether the thread was already inside the runtime. */
void os_restore_signals(uint64_t mask)
{
    if (mask)
        return;
    OF_THIS_THREAD(is_inside) = false;
    threads_inside--;
}

void os_admit_fatal_signals(void)
{
}

bool os_has_lost_threads(void)
{
    return RtlDllShutdownInProgress() && threads_inside > OF_THIS_THREAD(is_inside);
}

void WINAPI system_exit_process(UINT status)
{
    static LASTING _Atomic bool is_taken;
    if (!RtlDllShutdownInProgress() && !atomic_exchange(&is_taken, true)) {
        held_until_ms = GetTickCount64() + PATIENCE_MS;
        exiting_thread = GetCurrentThreadId();
        while (threads_inside > OF_THIS_THREAD(is_inside) && GetTickCount64() < held_until_ms)
            Sleep(1);
        system_remember_threads();
        held_until_ms = GetTickCount64() + HOLD_UP_MS;
    }
    ExitProcess(status);
}
