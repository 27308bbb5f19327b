/* Implements the part of processes.h that is about threads on Windows. Each thread is queried by
 * itself, because the system takes milliseconds to list all threads. */
#include "tools/analysis/base/keyed_table.h"
#include "tools/ctl/process/waiting.h"
#include "tools/ctl/process/windows/inspect.h"

#include <tlhelp32.h>

/* Classes of NtQueryInformationThread, and values in its answers. */
enum { SUSPEND_COUNT = 35, THREAD_NAME = 38, SCHEDULER_STATE = 40 };
enum { IS_RUNNING = 2, IS_TERMINATED = 4, IS_WAITING = 5, REASON_SUSPENDED = 5 };

struct scheduler_state {
    uint64_t kernel_time, user_time, start_time;
    ULONG wait_time;
    void *start_address;
    HANDLE process, thread;
    LONG priority, base_priority;
    ULONG switches, state, wait_reason;
};

/* Windows counts a thread's processor time in steps of up to 16 ms, so two readings must lie this
 * far apart. */
#define USAGE_INTERVAL_NS (40 * NS_PER_MS)

struct usage {
    uint64_t used, read_ns;
    bool has_risen;
};

static bool query(HANDLE thread, int class, void *out, size_t bytes)
{
    return NT_SUCCESS(
        NtQueryInformationThread(thread, (THREADINFOCLASS) class, out, (ULONG)bytes, NULL));
}

void proc_list_threads(pid_t pid, struct buffer *ids)
{
    HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    if (all == INVALID_HANDLE_VALUE)
        return;
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    for (BOOL has = Thread32First(all, &entry); has; has = Thread32Next(all, &entry))
        if (entry.th32OwnerProcessID == (DWORD)pid)
            buffer_put(ids, &(pid_t){(pid_t)entry.th32ThreadID}, sizeof(pid_t));
    CloseHandle(all);
}

static HANDLE open_thread(pid_t pid, pid_t id)
{
    HANDLE thread = OpenThread(THREAD_QUERY_INFORMATION | SYNCHRONIZE, false, (DWORD)id);
    if (!thread)
        thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, false, (DWORD)id);
    if (!thread || GetProcessIdOfThread(thread) == (DWORD)pid)
        return thread;
    CloseHandle(thread);
    return NULL;
}

__declspec(dllimport) NTSTATUS NTAPI
    NtGetNextThread(HANDLE process, HANDLE previous, ACCESS_MASK rights, ULONG attributes,
                    ULONG flags, HANDLE *next);

HANDLE inspect_next_thread(HANDLE process, HANDLE previous, DWORD rights)
{
    HANDLE next;
    return NT_SUCCESS(NtGetNextThread(process, previous, rights, 0, 0, &next)) ? next : NULL;
}

static uint64_t count_of(FILETIME time)
{
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

struct thread_activity inspect_thread_activity(HANDLE thread)
{
    struct scheduler_state answer;
    if (query(thread, SCHEDULER_STATE, &answer, sizeof answer)) {
        int waiting = answer.wait_reason == REASON_SUSPENDED ? 'T' : 'S';
        char state = (char)(answer.state == IS_WAITING      ? waiting
                            : answer.state == IS_TERMINATED ? 'Z'
                                                            : 'R');
        return (struct thread_activity){state, state == 'R' && answer.state != IS_RUNNING,
                                        100 * (answer.kernel_time + answer.user_time),
                                        answer.switches};
    }
    FILETIME start, end, kernel, user;
    /* The end is undefined for a thread that lives, but saves the second call if it is 0. */
    if (!GetThreadTimes(thread, &start, &end, &kernel, &user) ||
        (count_of(end) && WaitForSingleObject(thread, 0) == WAIT_OBJECT_0))
        return (struct thread_activity){.state = 'Z'};
    return (struct thread_activity){.cpu_ns = 100 * (count_of(kernel) + count_of(user))};
}

/* This does what GetThreadDescription does. The import libraries of Windows Server 2016 lack that
 * function. */
void inspect_thread_name(HANDLE thread, struct proc_stat *stat)
{
    struct {
        UNICODE_STRING name;
        wchar_t room[PATH_MAX];
    } answer;
    stat->name[0] = '\0';
    if (!query(thread, THREAD_NAME, &answer, sizeof answer) || !answer.name.Length)
        return;
    char name[3 * PATH_MAX];
    size_t bytes = (size_t)WideCharToMultiByte(
        CP_UTF8, 0, answer.name.Buffer, answer.name.Length / 2, name, sizeof name, NULL, NULL);
    if (bytes >= sizeof stat->name)
        for (bytes = sizeof stat->name - 1; (name[bytes] & 0xc0) == 0x80;)
            bytes--;
    memcpy(stat->name, name, bytes);
    stat->name[bytes] = '\0';
}

pid_t inspect_find_thread(pid_t pid, const char *name)
{
    struct buffer ids = {0};
    proc_list_threads(pid, &ids);
    pid_t found = 0;
    for (size_t i = 0; i < id_count(&ids) && !found; i++) {
        HANDLE thread = open_thread(pid, ids_in(&ids)[i]);
        if (!thread)
            continue;
        struct proc_stat stat;
        inspect_thread_name(thread, &stat);
        if (strcmp(stat.name, name) == 0)
            found = ids_in(&ids)[i];
        CloseHandle(thread);
    }
    buffer_deinit(&ids);
    return found;
}

static bool usage_has_risen(struct keyed_table *usages, HANDLE thread, pid_t id)
{
    struct usage *usage = keyed_table_put(usages, KEY_OF_ID((uint64_t)id));
    uint64_t now = now_ns();
    if (usage && (!usage->read_ns || now - usage->read_ns >= USAGE_INTERVAL_NS)) {
        uint64_t used = inspect_thread_activity(thread).cpu_ns;
        *usage = (struct usage){used, now, used != usage->used};
    }
    return usage && usage->has_risen;
}

/* Where the scheduler's state is not available, as under Wine, a thread counts as running if it has
 * used the processor lately. The first call for a process takes the readings that later calls
 * compare with. */
static bool has_run_lately(pid_t pid, HANDLE thread, pid_t id)
{
    static struct keyed_table usages;
    static pid_t measured;
    if (measured != pid) {
        measured = pid;
        keyed_table_deinit(&usages);
        usages = KEYED_TABLE_OF(struct usage);
        struct buffer ids = {0};
        proc_list_threads(pid, &ids);
        for (size_t i = 0; i < id_count(&ids); i++) {
            HANDLE other = open_thread(pid, ids_in(&ids)[i]);
            if (other) {
                usage_has_risen(&usages, other, ids_in(&ids)[i]);
                CloseHandle(other);
            }
        }
        buffer_deinit(&ids);
        sleep_until(now_ns() + USAGE_INTERVAL_NS);
    }
    return usage_has_risen(&usages, thread, id);
}

static char state_of(pid_t pid, HANDLE thread, pid_t id)
{
    if (WaitForSingleObject(thread, 0) == WAIT_OBJECT_0)
        return 'Z';
    char state = inspect_thread_activity(thread).state;
    if (state)
        return state;
    ULONG suspensions;
    if (query(thread, SUSPEND_COUNT, &suspensions, sizeof suspensions) && suspensions)
        return 'T';
    return has_run_lately(pid, thread, id) ? 'R' : 'S';
}

bool proc_read_thread(pid_t pid, pid_t thread, struct proc_stat *stat)
{
    HANDLE handle = open_thread(pid, thread);
    if (!handle)
        return false;
    *stat = (struct proc_stat){.state = state_of(pid, handle, thread)};
    inspect_thread_name(handle, stat);
    CloseHandle(handle);
    return true;
}
