/* Among thousands of threads it takes a while to reach the last. So those that are at work are
 * suspended last, and resumed first. */
#include "runtime/platform/windows/suspension.h"

enum {
    ACCESS = THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_SET_CONTEXT |
             THREAD_QUERY_INFORMATION | SYNCHRONIZE,
    LATE_THREADS = 4096,
    MOVE_ATTEMPTS = 200,
};

static uint64_t cycles_of(HANDLE thread)
{
    ULONG64 cycles = 0;
    QueryThreadCycleTime(thread, &cycles);
    return cycles;
}

static bool has_ended(HANDLE thread, DWORD patience_ms)
{
    return WaitForSingleObject(thread, patience_ms) == WAIT_OBJECT_0;
}

/* Wine lists a thread before its creator has started it. If the creator is suspended at that point,
 * asking for the new thread's registers would wait for ever. Such a thread has no block of its own
 * yet, and stays suspended once it starts. */
static bool has_begun(HANDLE thread)
{
    struct {
        NTSTATUS exit_status;
        void *block;
        uint64_t rest[4];
    } basic = {0};
    return NtQueryInformationThread(thread, ThreadBasicInformation, &basic, sizeof basic, NULL) <
               0 ||
           basic.block;
}

/* The system lists threads from the oldest on, so this goes on after the last one that is known. */
static bool list_more(struct suspension *suspension, bool may_allocate)
{
    struct buffer *threads = &suspension->threads;
    size_t count = suspension_count(suspension);
    HANDLE last = count ? suspension_thread(suspension, count - 1)->handle : NULL, skipped = NULL;
    bool is_whole = true;
    for (HANDLE next;
         is_whole && NtGetNextThread(GetCurrentProcess(), last, ACCESS, 0, 0, &next) >= 0;
         last = next) {
        if (skipped)
            CloseHandle(skipped);
        skipped = next;
        DWORD id = GetThreadId(next);
        struct listed_thread thread = {
            .handle = next, .cycles = cycles_of(next), .has_begun = has_begun(next)};
        if (id == GetCurrentThreadId() || system_is_hidden_thread(id))
            continue;
        is_whole = may_allocate ? buffer_reserve(threads, LATE_THREADS * sizeof thread) != NULL
                                : threads->capacity - threads->bytes >= sizeof thread;
        if (is_whole) {
            buffer_put(threads, &thread, sizeof thread);
            skipped = NULL;
        }
    }
    if (skipped)
        CloseHandle(skipped);
    return is_whole;
}

bool suspension_init(struct suspension *suspension)
{
    *suspension = (struct suspension){0};
    if (!buffer_reserve(&suspension->threads, LATE_THREADS * sizeof(struct listed_thread)) ||
        !list_more(suspension, true))
        return false;
    for (size_t i = 0; i < suspension_count(suspension); i++) {
        struct listed_thread *thread = suspension_thread(suspension, i);
        thread->is_busy = cycles_of(thread->handle) != thread->cycles;
    }
    return true;
}

bool suspension_look(HANDLE thread, DWORD wanted_registers, CONTEXT *registers)
{
    registers->ContextFlags = wanted_registers;
    if (SuspendThread(thread) == (DWORD)-1)
        return false;
    if (GetThreadContext(thread, registers))
        return true;
    ResumeThread(thread);
    return false;
}

/* SuspendThread only asks, and the thread has stopped once its registers can be read. Where shadow
 * stacks are on, the system may refuse to move a thread, which then gets a moment to run on. */
static bool settle(struct listed_thread *thread, uint64_t (*move)(uint64_t pc))
{
    for (int attempt = 0; attempt < MOVE_ATTEMPTS; attempt++) {
        CONTEXT registers = {.ContextFlags = CONTEXT_CONTROL};
        if (thread->is_suspended && !thread->has_begun && !has_begun(thread->handle))
            return true;
        if (thread->is_suspended && GetThreadContext(thread->handle, &registers)) {
            uint64_t pc = registers.Rip;
            registers.Rip = move(pc);
            if (registers.Rip == pc || SetThreadContext(thread->handle, &registers))
                return true;
        }
        if (thread->is_suspended)
            ResumeThread(thread->handle);
        thread->is_suspended = false;
        if (has_ended(thread->handle, 1))
            return true;
        thread->is_suspended = SuspendThread(thread->handle) != (DWORD)-1;
    }
    return false;
}

static bool suspend_some(struct suspension *suspension, size_t first, bool are_busy,
                         uint64_t (*move)(uint64_t pc))
{
    struct listed_thread *end = suspension_thread(suspension, suspension_count(suspension));
    for (struct listed_thread *at = suspension_thread(suspension, first); at < end; at++)
        if (at->is_busy == are_busy)
            at->is_suspended = SuspendThread(at->handle) != (DWORD)-1;
    for (struct listed_thread *at = suspension_thread(suspension, first); at < end; at++)
        if (at->is_busy == are_busy && !settle(at, move))
            return false;
    return true;
}

bool suspension_begin(struct suspension *suspension, uint64_t (*move)(uint64_t pc))
{
    suspension->since_ns = os_monotonic_ns();
    for (size_t done = 0; done < suspension_count(suspension);) {
        if (!suspend_some(suspension, done, false, move) ||
            !suspend_some(suspension, done, true, move))
            return false;
        done = suspension_count(suspension);
        if (!list_more(suspension, false))
            return false;
    }
    return true;
}

static void resume_some(const struct suspension *suspension, bool are_busy)
{
    for (size_t i = 0; i < suspension_count(suspension); i++) {
        const struct listed_thread *thread = suspension_thread(suspension, i);
        if (thread->is_suspended && thread->is_busy == are_busy)
            ResumeThread(thread->handle);
    }
}

uint64_t suspension_deinit(struct suspension *suspension)
{
    size_t count = suspension_count(suspension);
    resume_some(suspension, true);
    resume_some(suspension, false);
    uint64_t stood_ns = suspension->since_ns ? os_monotonic_ns() - suspension->since_ns : 0;
    for (size_t i = 0; i < count; i++)
        CloseHandle(suspension_thread(suspension, i)->handle);
    buffer_deinit(&suspension->threads);
    return stood_ns;
}
