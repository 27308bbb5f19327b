/* The functions of the C library that start or end a process in ways that interpose/linux/ never
 * sees. The runtime prepares for that and passes them on, which a static program has no way to do.
 */
#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/interpose/linux/inheritance.h"
#include "runtime/interpose/linux/interposed.h"
#include "runtime/platform/linux/bus_error.h"

#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic next;                                                                 \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #name);                                                        \
        (__typeof__(name) *)(void *)next;                                                          \
    })

/* A child of vfork, or a signal handler, may not call dlsym. So this is looked up ahead. */
static __typeof__(fexecve) *next_fexecve(void)
{
    return NEXT(fexecve);
}

#ifndef __GLIBC__
/* Only a static musl has the second name. If the runtime came with a plugin, then musl lies before
 * it in the search order, and not after. */
int sigaction_of_libc(int number, const struct sigaction *action, struct sigaction *earlier)
{
    __typeof__(sigaction) *found = NEXT(sigaction);
    bus_error_next_sigaction = found ? found : (__typeof__(found))dlsym(RTLD_DEFAULT, "sigaction");
    return bus_error_next_sigaction(number, action, earlier);
}
#endif

__attribute__((constructor)) static void find_next_definitions(void)
{
    next_fexecve();
    interposed_next =
        (struct next_definitions){NEXT(_exit), NEXT(execve), NEXT(execvp), NEXT(execvpe),
                                  NEXT(fopen), NEXT(signal), NEXT(prctl),  NEXT(syscall)};
    bus_error_next_sigaction = NEXT(sigaction);
    Dl_info runtime;
    if (dladdr(&interposed_next, &runtime))
        inheritance_begin(runtime.dli_fname);
}

INTERPOSED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    /* Another library's constructor may come before ours, and must not be led back here. */
    if (!interposed_next.execvpe)
        interposed_next.execvpe = NEXT(execvpe);
    return replace_program(file, argv, envp, true);
}

INTERPOSED int fexecve(int fd, char *const argv[], char *const envp[])
{
    interposed_begin_exec();
    next_fexecve()(fd, argv, WITH_INHERITANCE(envp));
    return interposed_fail_exec();
}

INTERPOSED int daemon(int nochdir, int noclose)
{
    lifecycle_note_leaving(true);
    int result = NEXT(daemon)(nochdir, noclose);
    lifecycle_note_leaving(false);
    return result;
}

INTERPOSED void quick_exit(int status)
{
    lifecycle_note_leaving(status == 0);
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

/* These start a child without the fork handlers. */

#define INTERPOSE_SPAWN(name, path)                                                                \
    INTERPOSED int name(pid_t *pid, const char *(path),                                            \
                        const posix_spawn_file_actions_t *file_actions,                            \
                        const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])    \
    {                                                                                              \
        lifecycle_provide_for_children();                                                          \
        return NEXT(name)(pid, path, file_actions, attrp, argv, WITH_INHERITANCE(envp));           \
    }

INTERPOSE_SPAWN(posix_spawn, path)
INTERPOSE_SPAWN(posix_spawnp, file)

INTERPOSED int system(const char *command)
{
    lifecycle_provide_for_children();
    return NEXT(system)(COMMAND_WITH_INHERITANCE(command));
}

INTERPOSED FILE *popen(const char *command, const char *modes)
{
    lifecycle_provide_for_children();
    return NEXT(popen)(COMMAND_WITH_INHERITANCE(command), modes);
}
