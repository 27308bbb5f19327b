/* The calls with which a program confines itself: seccomp, namespaces and locked memory. The writer
 * thread or the runtime's memory would make some of them fail, and the runtime has to know of
 * others before they take effect. */
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/interpose/linux/interposed.h"
#include "runtime/platform/linux/credentials.h"
#include "runtime/platform/linux/hidden_thread.h"
#include "runtime/platform/linux/locked_memory.h"
#include "runtime/platform/linux/seccomp.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/record/this_thread.h"
#include "runtime/state/failure.h"
#include "runtime/state/lock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"
#include "runtime/state/modules.h"
#include "runtime/state/this_process.h"

enum { ARGUMENTS = 6 };
enum { SECCOMP_SET_STRICT, SECCOMP_SET_FILTER, FOR_ALL_THREADS = 1, WITH_LISTENER = 8 };
enum { PRCTL_STRICT_MODE = 1, PRCTL_FILTER_MODE };

#define NOT_INTERCEPTED LONG_MIN

/* A process can start no thread once its children are to have other pids or clocks. */
enum { NEW_TIME = 0x80, BARS_THREADS = CLONE_NEWPID | NEW_TIME };

static long pass_on(long number, const long *arguments)
{
    return machine_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                           arguments[4], arguments[5]);
}

static void follow(struct writer *writer, void *unused)
{
    (void)writer, (void)unused;
    os_follow_program(true);
}

/* The writer first takes on the program's latest credentials, since the filter may forbid the calls
 * that it needs for that. */
static void obey_on_writer(struct writer *writer, void *filter)
{
    (void)writer;
    credentials_prepare_for(filter);
    seccomp_extend_to_hidden_thread(filter);
}

/* This thread obeys the filter last, since that may forbid restoring its signals. */
static long add_filter(long number, const long *arguments, long flags)
{
    uint64_t signals = os_block_signals();
    struct seccomp_filter *filter = seccomp_copy((const void *)arguments[2]);
    if (filter && flags & FOR_ALL_THREADS && lifecycle_has_writer())
        mailbox_call((struct request){obey_on_writer, filter, false});
    os_restore_signals(signals);
    if (filter)
        seccomp_obey(filter, flags & FOR_ALL_THREADS);
    long result = pass_on(number, arguments);
    if (filter && (result < 0 || (result > 0 && !(flags & WITH_LISTENER))))
        seccomp_disregard(filter);
    return result;
}

static void unshare_folders(struct writer *writer, void *unused)
{
    (void)writer, (void)unused;
    hidden_thread_unshare_folders();
}

/* Some namespaces are only for a process with one thread, so this ends the writer, makes the call,
 * and starts a new writer. The namespaces that would bar a new thread are entered after that. */
static long call_without_writer(long number, long *arguments, long *flags)
{
    long asked = *flags, later = asked & BARS_THREADS;
    later = number == SYS_setns ? later & CLONE_NEWPID : later;
    if (later && later == asked)
        return -EINVAL;
    uint64_t signals = os_block_signals();
    lock_take(&this_process.namespace_lock);
    long result = hidden_thread_send_away(mailbox_wake);
    if (result >= 0) {
        int socket = (int)result;
        *flags = asked & ~later;
        result = pass_on(number, arguments);
        int error = hidden_thread_bring_back(socket);
        if (error)
            recording_fail("restart", "the writer thread", os_error_text(error));
        *flags = later;
        result = result == 0 && later ? pass_on(number, arguments) : result;
    }
    lock_release(&this_process.namespace_lock);
    os_restore_signals(signals);
    return result;
}

/* The kernel answers EINVAL if the writer is in the way. It may be enough that the writer stops
 * sharing the working directory, so that is tried first. */
static long change_namespaces(long number, long *arguments)
{
    long result = pass_on(number, arguments);
    if (result != -EINVAL || !lifecycle_has_writer())
        return result;
    mailbox_run(unshare_folders, NULL);
    result = pass_on(number, arguments);
    return result == -EINVAL
               ? call_without_writer(number, arguments, &arguments[number == SYS_setns])
               : result;
}

static long lock_memory(int flags)
{
    uint64_t signals = os_block_signals();
    const struct module *runtime = modules_find((uintptr_t)lock_memory);
    long result = lock_program_memory(flags, runtime && !module_is_program(runtime));
    os_restore_signals(signals);
    return result;
}

/* Strict mode allows a thread neither the clock nor the calls that the hooks make. */
static void leave_thread_untraced(void)
{
    uint64_t signals = os_block_signals();
    if (lifecycle_has_writer())
        recording_fail("record", "a thread", "it enters seccomp's strict mode");
    messages_print();
    this_thread.variant = VARIANT_OFF;
    os_restore_signals(signals);
}

static long intercept(long number, long *arguments)
{
    switch (number) {
    case SYS_seccomp:
        /* libseccomp looks for the system call by asking for strict mode with a bad flag. */
        if ((int)arguments[0] == SECCOMP_SET_STRICT && !(int)arguments[1] && !arguments[2])
            leave_thread_untraced();
        if ((int)arguments[0] == SECCOMP_SET_FILTER)
            return add_filter(number, arguments, arguments[1]);
        break;
    case SYS_prctl:
        if ((int)arguments[0] == PR_SET_SECCOMP && arguments[1] == PRCTL_STRICT_MODE)
            leave_thread_untraced();
        if ((int)arguments[0] == PR_SET_SECCOMP && arguments[1] == PRCTL_FILTER_MODE)
            return add_filter(number, arguments, 0);
        /* The kernel clears the flag when any thread changes its user, so the writer has to do that
         * beforehand. */
        if ((int)arguments[0] == PR_SET_DUMPABLE && lifecycle_has_writer())
            mailbox_run(follow, NULL);
        break;
    case SYS_unshare:
    case SYS_setns:
        return change_namespaces(number, arguments);
    case SYS_mlockall:
        return lock_memory((int)arguments[0]);
    default:
        break;
    }
    return NOT_INTERCEPTED;
}

INTERPOSED int unshare(int flags)
{
    return (int)library_result(intercept(SYS_unshare, (long[ARGUMENTS]){flags}));
}

INTERPOSED int setns(int fd, int nstype)
{
    return (int)library_result(intercept(SYS_setns, (long[ARGUMENTS]){fd, nstype}));
}

INTERPOSED int mlockall(int flags)
{
    return (int)library_result(intercept(SYS_mlockall, (long[ARGUMENTS]){flags}));
}

INTERPOSED int prctl(int option, ...)
{
    va_list list;
    va_start(list, option);
    long arguments[ARGUMENTS] = {option};
    for (int i = 1; i < ARGUMENTS - 1; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    long result = intercept(SYS_prctl, arguments);
    if (result == NOT_INTERCEPTED && interposed_next.prctl)
        return interposed_next.prctl(option, arguments[1], arguments[2], arguments[3],
                                     arguments[4]);
    return (int)library_result(result == NOT_INTERCEPTED ? pass_on(SYS_prctl, arguments) : result);
}

/* Programs call seccomp through `syscall`, since the C library has no function for it. On a generic
 * processor the runtime itself needs the library's `syscall`, and cannot replace it. */
#if MACHINE_CALLS_DIRECTLY
INTERPOSED long syscall(long sysno, ...)
{
    va_list list;
    va_start(list, sysno);
    long arguments[ARGUMENTS];
    for (int i = 0; i < ARGUMENTS; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    long result = intercept(sysno, arguments);
    if (result == NOT_INTERCEPTED && interposed_next.syscall)
        return interposed_next.syscall(sysno, arguments[0], arguments[1], arguments[2],
                                       arguments[3], arguments[4], arguments[5]);
    return library_result(result == NOT_INTERCEPTED ? pass_on(sysno, arguments) : result);
}
#endif
