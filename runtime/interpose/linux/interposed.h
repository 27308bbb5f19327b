/* Helpers for the C library's functions that the runtime defines too, so that the program's calls
 * reach the runtime first. They are weak, so that a static program may have its own. A new one must
 * also be listed in runtime/link/linux.mk. */
#ifndef RUNTIME_INTERPOSE_LINUX_INTERPOSED_H
#define RUNTIME_INTERPOSE_LINUX_INTERPOSED_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>

#define INTERPOSED __attribute__((weak, visibility("default")))

/* A library that is linked after the runtime may define these too, and must still be called. They
 * are NULL in a static program, and until the shared library's constructor has run. */
extern struct next_definitions {
    void (*exit)(int);
    int (*execve)(const char *, char *const[], char *const[]);
    int (*execvp)(const char *, char *const[]);
    int (*execvpe)(const char *, char *const[], char *const[]);
    FILE *(*fopen)(const char *, const char *);
    sighandler_t (*signal)(int, sighandler_t);
    int (*prctl)(int, ...);
    long (*syscall)(long, ...);
} interposed_next;

/* Around an exec, which returns only if it fails. The second returns -1, and keeps errno. */
void interposed_begin_exec(void);
int interposed_fail_exec(void);

/* Does all that execve does, or with `searches` execvpe. */
int replace_program(const char *path, char *const *arguments, char *const *environment,
                    bool searches);

/* Turns the result of a system call into what the C library would return, and sets errno. */
static inline long library_result(long result)
{
    enum { LARGEST_ERROR = 4095 };
    if (result >= 0 || result < -LARGEST_ERROR)
        return result;
    errno = (int)-result;
    return -1;
}

#endif
