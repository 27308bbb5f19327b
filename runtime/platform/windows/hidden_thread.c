/* The writer's thread on Windows, and the turns that other threads take for it. */
#include "runtime/platform/windows/system.h"

/* The demangler keeps its tables on the stack. */
enum { STACK_BYTES = 8 << 20, AM_I_LAST_THREAD = 12 };

/* In switch_stack.S. */
void system_call_on_stack(void (*function)(void), void *bottom, void *top);

static bool (*take_turn)(bool may_sleep);
static HANDLE hidden;
static _Atomic DWORD hidden_id, stand_in_id;
static _Atomic bool is_running, is_turn_taken;
static _Atomic HANDLE last_to_end;

bool system_is_hidden_thread(uint64_t thread_id)
{
    return thread_id == hidden_id;
}

/* A thread that takes a turn counts too, since it must not wait for the writer either. */
bool os_is_hidden_thread(void)
{
    return system_is_hidden_thread(GetCurrentThreadId()) || GetCurrentThreadId() == stand_in_id;
}

bool os_hidden_thread_has_died(void)
{
    return false;
}

void os_hidden_thread_rests(bool is_resting)
{
    if (is_resting) {
        is_turn_taken = false;
        os_restore_signals(false);
        return;
    }
    os_block_signals();
    while (atomic_exchange(&is_turn_taken, true))
        Sleep(1);
}

void system_note_ending_thread(void)
{
    KEEP_LAST_ERROR;
    HANDLE earlier = atomic_exchange(
        &last_to_end, OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, GetCurrentThreadId()));
    if (earlier)
        CloseHandle(earlier);
}

/* If the hidden thread is the last to end, its status becomes the process's. So it returns the
 * status of the program's last thread. */
static DWORD WINAPI run(void *unused)
{
    (void)unused;
    os_hidden_thread_rests(false);
    is_running = true;
    while (take_turn(true)) {
        /* A busy writer never sleeps, so it gives ExitProcess its chance here. */
        os_hidden_thread_rests(true);
        os_hidden_thread_rests(false);
    }
    is_running = false;
    os_hidden_thread_rests(true);
    DWORD status = 0;
    if (last_to_end)
        GetExitCodeThread(last_to_end, &status);
    return status;
}

int os_start_hidden_thread(bool (*turn)(bool may_sleep))
{
    KEEP_LAST_ERROR;
    DWORD id;
    take_turn = turn;
    hidden = CreateThread(NULL, STACK_BYTES, run, NULL,
                          CREATE_SUSPENDED | STACK_SIZE_PARAM_IS_A_RESERVATION, &id);
    if (!hidden)
        return system_is_exiting() ? 0 : system_error();
    hidden_id = id;
    static wchar_t name[] = L"trace-writer";
    UNICODE_STRING text = {sizeof name - sizeof *name, sizeof name, name};
    NtSetInformationThread(hidden, (THREADINFOCLASS)THREAD_NAME_INFORMATION, &text, sizeof text);
    ResumeThread(hidden);
    return 0;
}

void system_await_hidden_thread(void)
{
    if (hidden) {
        WaitForSingleObject(hidden, INFINITE);
        CloseHandle(hidden);
    }
    if (last_to_end)
        CloseHandle(last_to_end);
    hidden = NULL;
    last_to_end = NULL;
}

static void take_short_turn(void)
{
    stand_in_id = GetCurrentThreadId();
    take_turn(false);
    stand_in_id = 0;
}

bool os_stand_in(void)
{
    static char *stack;
    if (is_running && !system_is_exiting())
        return false;
    uint64_t signals = os_block_signals();
    bool is_ours = !atomic_exchange(&is_turn_taken, true);
    if (is_ours) {
        stack = stack ? stack : os_map(STACK_BYTES);
        if (stack)
            system_call_on_stack(take_short_turn, stack, stack + STACK_BYTES);
        else
            take_short_turn();
        is_turn_taken = false;
    }
    os_restore_signals(signals);
    return is_ours;
}

/* The thread can be pinned only to cores of its own processor group. */
int os_pin_hidden_thread(const struct os_cpu_set *cpus)
{
    KEEP_LAST_ERROR;
    DWORD_PTR allowed = 0, existing;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &existing);
    return SetThreadAffinityMask(hidden, cpus->bits[0] & allowed) ? 0 : system_error();
}

int os_current_cpu(void)
{
    return (int)GetCurrentProcessorNumber();
}

/* Windows wakes a thread on an idle processor by itself. */
void os_steer_hidden_thread(int avoided_cpu)
{
    (void)avoided_cpu;
}

/* Windows raises the priority of a thread that wakes by itself. */
void os_make_hidden_thread_urgent(bool is_urgent)
{
    (void)is_urgent;
}

enum os_following os_follow_program(bool is_urgent)
{
    if (!is_urgent)
        return OS_FOLLOWS;
    ULONG is_last = false;
    if (system_is_hidden_thread(GetCurrentThreadId()))
        NtQueryInformationThread(GetCurrentThread(), (THREADINFOCLASS)AM_I_LAST_THREAD, &is_last,
                                 sizeof is_last, NULL);
    return is_last ? OS_IS_ALONE : OS_FOLLOWS;
}
