/* Waiting, and facts about threads, on Windows. */
#include <string.h>

#include "core/base/utf8.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/thread_local.h"
#include "runtime/platform/windows/system.h"

enum {
    NAME_BYTES = 16,
    CALIBRATION_NS = 500000,
    CLOCK_INTERRUPT_NS = 15625000,
    REMEMBERED_THREADS = 1 << 17,
    LOOK_AT_THREAD = THREAD_QUERY_LIMITED_INFORMATION | SYNCHRONIZE,
};

/* The threads as they were before ExitProcess ended them, in a hash table. */
static struct last_look {
    uint64_t id, cpu_ns;
    char name[NAME_BYTES];
} * last_looks;

__attribute__((used)) static THREAD_LOCAL const void *own_stack_top;

static DWORD milliseconds_of(uint64_t ns)
{
    return (DWORD)((ns + NS_PER_MS - 1) / NS_PER_MS);
}

/* Inside ExitProcess there is nobody left to wake or to wait for. */
void os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    KEEP_LAST_ERROR;
    if (!RtlDllShutdownInProgress())
        WaitOnAddress((void *)word, &expected, sizeof expected,
                      timeout_ns ? milliseconds_of(timeout_ns) : INFINITE);
}

void os_wake(_Atomic uint32_t *word, int waiters)
{
    if (!RtlDllShutdownInProgress())
        (waiters == 1 ? WakeByAddressSingle : WakeByAddressAll)((void *)word);
}

void os_sleep(uint64_t ns)
{
    Sleep(milliseconds_of(ns));
}

uint64_t os_thread_id(void)
{
    return GetCurrentThreadId();
}

/* Returns NULL if the thread has gone. Its id may by then belong to a thread of another process. */
static HANDLE open_thread(uint64_t thread_id)
{
    if (!thread_id)
        return GetCurrentThread();
    HANDLE thread = OpenThread(LOOK_AT_THREAD, FALSE, (DWORD)thread_id);
    if (!thread || (GetProcessIdOfThread(thread) == GetCurrentProcessId() &&
                    WaitForSingleObject(thread, 0) == WAIT_TIMEOUT))
        return thread;
    CloseHandle(thread);
    return NULL;
}

static void close_thread(HANDLE thread)
{
    if (thread && thread != GetCurrentThread())
        CloseHandle(thread);
}

bool os_thread_exists(uint64_t thread_id)
{
    KEEP_LAST_ERROR;
    HANDLE thread = open_thread(thread_id);
    close_thread(thread);
    if (!thread)
        system_release_thread_id(thread_id);
    return thread != NULL;
}

static struct last_look *place_of(struct last_look *looks, uint64_t thread_id)
{
    size_t index = thread_id / 4 % REMEMBERED_THREADS;
    while (looks[index].id && looks[index].id != thread_id)
        index = (index + 1) % REMEMBERED_THREADS;
    return &looks[index];
}

static const struct last_look *last_look_at(uint64_t thread_id)
{
    const struct last_look *look = thread_id && last_looks && RtlDllShutdownInProgress()
                                       ? place_of(last_looks, thread_id)
                                       : NULL;
    return look && look->id ? look : NULL;
}

/* Nanoseconds for each cycle of a thread's time, multiplied by 2^32. Those cycles are ticks of
 * the TSC. Returns 0 where the system does not count them. */
static uint64_t ns_per_cycle(void)
{
    static _Atomic uint64_t known = UINT64_MAX;
    if (known != UINT64_MAX)
        return known;
    KEEP_LAST_ERROR;
    ULONG64 cycles;
    uint64_t rate = 0, unknown = UINT64_MAX;
    bool is_done = !QueryThreadCycleTime(GetCurrentThread(), &cycles) || !cycles;
    /* Where the system's clock is a device, as in some virtual machines, it is slow to read. */
    for (uint64_t span_ns = CALIBRATION_NS; !is_done; span_ns *= 2) {
        uint64_t start = cpu_ticks(), start_ns = os_monotonic_ns(), first = cpu_ticks(), last, ns;
        do {
            last = cpu_ticks();
            ns = os_monotonic_ns() - start_ns;
        } while (ns < span_ns);
        /* The measurement is good only if the thread was not interrupted while it read the
         * clocks. */
        is_done = (cpu_ticks() - last + first - start) * 100 < last - start;
        rate = is_done ? (uint64_t)(((__uint128_t)ns << 32) / (last - start)) : 0;
    }
    atomic_compare_exchange_strong(&known, &unknown, rate);
    return known;
}

uint64_t os_thread_cpu_step_ns(void)
{
    return ns_per_cycle() ? 0 : CLOCK_INTERRUPT_NS;
}

/* Windows counts a thread's switches without telling the kinds apart. */
bool os_thread_switches(uint64_t thread_id, struct os_switches *switches)
{
    (void)thread_id, (void)switches;
    return false;
}

uint64_t os_thread_cpu_ns(uint64_t thread_id)
{
    KEEP_LAST_ERROR;
    const struct last_look *look = last_look_at(thread_id);
    if (look)
        return look->cpu_ns;
    HANDLE thread = open_thread(thread_id);
    ULONG64 cycles;
    FILETIME times[4];
    uint64_t ns = 0;
    if (thread && ns_per_cycle() && QueryThreadCycleTime(thread, &cycles))
        ns = (uint64_t)((__uint128_t)cycles * ns_per_cycle() >> 32) + 1;
    else if (thread && GetThreadTimes(thread, &times[0], &times[1], &times[2], &times[3]))
        ns = system_ns_of(times[2]) + system_ns_of(times[3]) + 1;
    close_thread(thread);
    return ns;
}

/* The writer's turns run on the program's threads, so their time could not be told apart. */
uint64_t os_process_cpu_ns(void)
{
    return 0;
}

/* Unlike GetThreadDescription, this allocates nothing. */
void os_thread_name(uint64_t thread_id, char name[NAME_BYTES])
{
    KEEP_LAST_ERROR;
    const struct last_look *look = last_look_at(thread_id);
    if (look) {
        memcpy(name, look->name, NAME_BYTES);
        return;
    }
    struct {
        UNICODE_STRING text;
        wchar_t room[128];
    } answer;
    HANDLE thread = open_thread(thread_id);
    if (thread && NtQueryInformationThread(thread, (THREADINFOCLASS)THREAD_NAME_INFORMATION,
                                           &answer, sizeof answer, NULL) >= 0) {
        char start[NAME_BYTES * 3] = {0};
        int count = answer.text.Length / 2;
        if (count)
            WideCharToMultiByte(CP_UTF8, 0, answer.text.Buffer,
                                count < NAME_BYTES ? count : NAME_BYTES, start, sizeof start, NULL,
                                NULL);
        memset(start + utf8_fitting_bytes(start, NAME_BYTES - 1), 0, NAME_BYTES);
        memcpy(name, start, NAME_BYTES);
    }
    close_thread(thread);
}

bool os_each_thread(void (*visit)(void *context, uint64_t thread_id), void *context)
{
    KEEP_LAST_ERROR;
    if (last_looks && RtlDllShutdownInProgress()) {
        for (size_t i = 0; i < REMEMBERED_THREADS; i++)
            if (last_looks[i].id)
                visit(context, last_looks[i].id);
        return true;
    }
    HANDLE thread = NULL;
    for (HANDLE next;
         NtGetNextThread(GetCurrentProcess(), thread, LOOK_AT_THREAD, 0, 0, &next) >= 0;
         thread = next) {
        close_thread(thread);
        DWORD thread_id = GetThreadId(next);
        if (thread_id && !system_is_hidden_thread(thread_id))
            visit(context, thread_id);
    }
    close_thread(thread);
    return true;
}

static void remember(void *unused, uint64_t thread_id)
{
    (void)unused;
    static size_t count;
    if (++count >= REMEMBERED_THREADS)
        return;
    struct last_look *look = place_of(last_looks, thread_id);
    look->id = thread_id;
    look->cpu_ns = os_thread_cpu_ns(thread_id);
    os_thread_name(thread_id, look->name);
}

void system_remember_threads(void)
{
    last_looks = os_map(REMEMBERED_THREADS * sizeof *last_looks);
    if (last_looks)
        os_each_thread(remember, NULL);
}

static const NT_TIB *current_stack(void)
{
    return (const NT_TIB *)NtCurrentTeb();
}

void system_note_own_stack(void)
{
    OF_THIS_THREAD(own_stack_top) = current_stack()->StackBase;
}

/* A thread that is older than the runtime is taken to be on its own stack when it first asks. */
bool os_is_near_own_stack_top(uint64_t sp, uint64_t reach_bytes)
{
    (void)reach_bytes;
    if (!OF_THIS_THREAD(own_stack_top))
        system_note_own_stack();
    const NT_TIB *stack = current_stack();
    return stack->StackBase == OF_THIS_THREAD(own_stack_top) &&
           sp >= (uintptr_t)stack->StackLimit && sp <= (uintptr_t)stack->StackBase;
}

bool os_restart_threads(void)
{
    return false;
}

void os_prepare_restarts(void)
{
}
