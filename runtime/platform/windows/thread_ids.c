/* The writer knows a thread by its id, and Windows soon gives the id of an ended thread to a new
 * one, unless a handle to the old one is open. So the runtime keeps such a handle until the
 * writer has seen the thread go. Any thread with signals blocked. */
#include "runtime/platform/windows/system.h"

struct kept_id {
    uint64_t id;
    HANDLE thread;
};

static SRWLOCK lock = SRWLOCK_INIT;
static struct buffer kept;

void system_keep_thread_id(void)
{
    KEEP_LAST_ERROR;
    DWORD id = GetCurrentThreadId();
    struct kept_id own = {id, OpenThread(SYNCHRONIZE, FALSE, id)};
    if (!own.thread)
        return;
    AcquireSRWLockExclusive(&lock);
    buffer_put(&kept, &own, sizeof own);
    ReleaseSRWLockExclusive(&lock);
}

void system_release_thread_id(uint64_t thread_id)
{
    AcquireSRWLockExclusive(&lock);
    struct kept_id *ids = (struct kept_id *)kept.data;
    for (size_t count = kept.bytes / sizeof *ids, i = count; i--;) {
        if (ids[i].id == thread_id) {
            CloseHandle(ids[i].thread);
            ids[i] = ids[count - 1];
            kept.bytes -= sizeof *ids;
            break;
        }
    }
    ReleaseSRWLockExclusive(&lock);
}

void system_release_thread_ids(void)
{
    for (size_t i = 0; i < kept.bytes / sizeof(struct kept_id); i++)
        CloseHandle(((struct kept_id *)kept.data)[i].thread);
    kept.bytes = 0;
}
