/* The calls with which a program ends, or runs another, without its exit handlers. Each notes that
 * in the live file, so that the next run does not take this one for a crash. */
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/interpose/linux/inheritance.h"
#include "runtime/interpose/linux/interposed.h"
#include "runtime/platform/lasting.h"
#include "runtime/platform/linux/bus_error.h"
#include "runtime/platform/linux/syscall.h"

LASTING struct next_definitions interposed_next;

static _Atomic uint64_t pid_of_failed_exec;

/* A handler for crashes ends with another status than 0, but so does a child that cannot exec. */
__attribute__((noreturn)) static void leave(int status)
{
    lifecycle_note_leaving(status == 0 || pid_of_failed_exec == os_process_id());
    if (interposed_next.exit)
        interposed_next.exit(status);
    for (;;) {
        machine_syscall(SYS_exit_group, status, 0, 0, 0, 0, 0);
        machine_syscall(SYS_exit, status, 0, 0, 0, 0, 0);
    }
}

INTERPOSED void _exit(int status)
{
    leave(status);
}

INTERPOSED void _Exit(int status)
{
    leave(status);
}

void interposed_begin_exec(void)
{
    lifecycle_note_leaving(true);
    lifecycle_provide_for_children();
    bus_error_hand_over(true);
}

int interposed_fail_exec(void)
{
    int error = errno;
    bus_error_hand_over(false);
    lifecycle_note_leaving(false);
    pid_of_failed_exec = os_process_id();
    errno = error;
    return -1;
}

int replace_program(const char *path, char *const *arguments, char *const *environment,
                    bool searches)
{
    environment = WITH_INHERITANCE(environment);
    interposed_begin_exec();
    if (searches && interposed_next.execvp && environment == environ)
        interposed_next.execvp(path, arguments);
    else if (searches)
        (interposed_next.execvpe ? interposed_next.execvpe : execvpe)(path, arguments, environment);
    else if (interposed_next.execve)
        interposed_next.execve(path, arguments, environment);
    else
        library_result(
            machine_syscall(SYS_execve, (long)path, (long)arguments, (long)environment, 0, 0, 0));
    return interposed_fail_exec();
}

INTERPOSED int execve(const char *path, char *const argv[], char *const envp[])
{
    return replace_program(path, argv, envp, false);
}

INTERPOSED int execv(const char *path, char *const argv[])
{
    return replace_program(path, argv, environ, false);
}

INTERPOSED int execvp(const char *file, char *const argv[])
{
    return replace_program(file, argv, environ, true);
}

enum listed_kind { LISTED, LISTED_WITH_ENVIRONMENT, LISTED_TO_SEARCH };

static int replace_with_listed(const char *path, const char *first, va_list list,
                               enum listed_kind kind)
{
    va_list counted;
    va_copy(counted, list);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *arguments[count];
    for (size_t i = 0; i < count; i++)
        arguments[i] = i ? va_arg(list, char *) : (char *)first;
    return replace_program(path, arguments,
                           kind == LISTED_WITH_ENVIRONMENT ? va_arg(list, char **) : environ,
                           kind == LISTED_TO_SEARCH);
}

#define INTERPOSE_LISTED(name, path, kind)                                                         \
    INTERPOSED int name(const char *(path), const char *arg, ...)                                  \
    {                                                                                              \
        va_list list;                                                                              \
        va_start(list, arg);                                                                       \
        int result = replace_with_listed(path, arg, list, kind);                                   \
        va_end(list);                                                                              \
        return result;                                                                             \
    }

INTERPOSE_LISTED(execl, path, LISTED)
INTERPOSE_LISTED(execle, path, LISTED_WITH_ENVIRONMENT)
INTERPOSE_LISTED(execlp, file, LISTED_TO_SEARCH)
