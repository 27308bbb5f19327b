/* Signals, futexes and facts about threads on Linux. */
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "runtime/platform/linux/seccomp.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/os.h"
#include "runtime/platform/stack_probe.h"
#include "runtime/platform/text.h"
#include "runtime/platform/thread_local.h"

enum { STACK_PROBE_BYTES = 1536, NAME_BYTES = 16, STATUS_LIMIT_BYTES = 1 << 20 };

/* What the program itself blocks on this thread. */
static THREAD_LOCAL uint64_t program_mask;

static uint64_t bit_of(int signal)
{
    return (uint64_t)1 << (signal - 1);
}

void linux_note_program_signals(uint64_t mask)
{
    seccomp_meet_thread();
    if ((mask | bit_of(SIGKILL) | bit_of(SIGSTOP) | bit_of(SIGBUS)) != UINT64_MAX)
        program_mask = mask;
}

uint64_t os_block_signals(void)
{
    stack_probe(STACK_PROBE_BYTES);
    uint64_t all = ~bit_of(SIGBUS); /* see bus_error.h */
    uint64_t before = 0;
    SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, KERNEL_SIGSET_BYTES);
    linux_note_program_signals(before);
    return before;
}

void os_admit_fatal_signals(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGALRM, SIGTERM};
    uint64_t pending = 0;
    SYSCALL(SYS_rt_sigpending, &pending, KERNEL_SIGSET_BYTES);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        uint64_t bit = bit_of(fatal[i]);
        uintptr_t action[4] = {0};
        if ((pending & bit & ~program_mask) &&
            SYSCALL(SYS_rt_sigaction, fatal[i], 0, action, KERNEL_SIGSET_BYTES) == 0 &&
            action[0] == (uintptr_t)SIG_DFL)
            SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &bit, 0, KERNEL_SIGSET_BYTES);
    }
}

void os_restore_signals(uint64_t mask)
{
    SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, KERNEL_SIGSET_BYTES);
}

static struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

void os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    struct timespec timeout = timespec_of(timeout_ns);
    if (SYSCALL(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, timeout_ns ? &timeout : NULL) ==
        -EPERM)
        os_sleep(NS_PER_MS);
}

void os_wake(_Atomic uint32_t *word, int waiters)
{
    SYSCALL(SYS_futex, word, FUTEX_WAKE_PRIVATE, waiters);
}

void os_sleep(uint64_t ns)
{
    struct timespec time = timespec_of(ns);
    SYSCALL(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time);
}

uint64_t os_thread_id(void)
{
    return (uint64_t)SYSCALL(SYS_gettid);
}

/* The kernel's number for a thread's scheduler clock, as pthread_getcpuclockid makes it. */
static clockid_t clock_of(uint64_t thread_id)
{
    return (clockid_t)(~thread_id << 3 | 6);
}

bool os_thread_exists(uint64_t thread_id)
{
    struct timespec time;
    long result = SYSCALL(SYS_tgkill, os_process_id(), thread_id, 0);
    return result == -EPERM ? SYSCALL(SYS_clock_gettime, clock_of(thread_id), &time) != -EINVAL
                            : result != -ESRCH;
}

static uint64_t cpu_ns_of(clockid_t clock)
{
    struct timespec time = {0};
    SYSCALL(SYS_clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

uint64_t os_thread_cpu_ns(uint64_t thread_id)
{
    return cpu_ns_of(clock_of(thread_id));
}

uint64_t os_process_cpu_ns(void)
{
    return cpu_ns_of(CLOCK_PROCESS_CPUTIME_ID);
}

uint64_t os_thread_cpu_step_ns(void)
{
    return 0;
}

static bool read_switches(uint64_t thread_id, struct os_switches *switches)
{
    struct buffer path = {0};
    struct buffer status = {0};
    os_read_path(text_append(&path, "/proc/self/task/%zu/status", thread_id), STATUS_LIMIT_BYTES,
                 &status);
    struct span voluntary = text_after(buffer_span(&status), "\nvoluntary_ctxt_switches:");
    struct span forced = text_after(buffer_span(&status), "\nnonvoluntary_ctxt_switches:");
    *switches = (struct os_switches){
        text_field(voluntary, 0), text_field(forced, 0),
        !span_starts_with(text_after(buffer_span(&status), "\nState:\t"), "R")};
    buffer_deinit(&path);
    buffer_deinit(&status);
    return voluntary.bytes && forced.bytes;
}

bool os_thread_switches(uint64_t thread_id, struct os_switches *switches)
{
    if (thread_id)
        return os_is_hidden_thread() && read_switches(thread_id, switches);
    struct rusage usage;
    if (SYSCALL(SYS_getrusage, RUSAGE_THREAD, &usage) != 0)
        return false;
    *switches = (struct os_switches){(uint64_t)usage.ru_nvcsw, (uint64_t)usage.ru_nivcsw, false};
    return true;
}

/* The C library keeps a thread's storage at the top of its stack. */
bool os_is_near_own_stack_top(uint64_t sp, uint64_t reach_bytes)
{
    return machine_thread_pointer() - sp <= reach_bytes;
}

void os_thread_name(uint64_t thread_id, char name[NAME_BYTES])
{
    if (thread_id == 0) {
        SYSCALL(SYS_prctl, PR_GET_NAME, name);
        return;
    }
    struct buffer path = {0};
    struct buffer line = {0};
    os_read_path(text_append(&path, "/proc/self/task/%zu/comm", thread_id), NAME_BYTES, &line);
    if (line.bytes) {
        memset(name, 0, NAME_BYTES);
        memcpy(name, line.data, line.bytes - 1);
    }
    buffer_deinit(&path);
    buffer_deinit(&line);
}

struct thread_visitor {
    void (*visit)(void *context, uint64_t thread_id);
    void *context;
};

static bool visit_task(void *context, const char *name)
{
    const struct thread_visitor *visitor = context;
    uint64_t thread_id = text_field(span_of_text(name), 0);
    if (thread_id)
        visitor->visit(visitor->context, thread_id);
    return true;
}

bool os_each_thread(void (*visit)(void *context, uint64_t thread_id), void *context)
{
    return os_each_file("/proc/self/task/", visit_task, &(struct thread_visitor){visit, context});
}
