/* Hides a stop from the system call that it fell into. Only
 * thread_stop.c calls the functions that take a stopped thread. */
#ifndef TOOLS_CTL_PROCESS_LINUX_SYSTEM_CALL_H
#define TOOLS_CTL_PROCESS_LINUX_SYSTEM_CALL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "core/base/cursor.h"

/* What a stopped thread's registers may not tell about its call. Start with zeros. */
struct call_note {
    bool is_examined, is_confirmed;
    uint64_t first_argument;
};

/* Takes a thread that has just stopped out of a detour, so that it has the program's own registers.
 * Returns true if the stop may have left the call unfinished. */
bool system_call_examine(pid_t id, struct call_note *note);

/* Has the thread make the call again, or sends it on a detour that finishes the call, if it needs
 * either. Returns true if that is a transfer, which may block. */
bool system_call_finish(pid_t id, struct call_note note);

/* At a stop for PTRACE_SYSCALL, tells the call's start from its end. */
bool system_call_is_starting(pid_t id);

/* If `pc` is in a detour, this replaces it with the program's own, and returns how far the
 * program's stack pointer lies above the start of `stack`. Otherwise it returns 0. The thread need
 * not be stopped. */
size_t system_call_leave_detour(pid_t id, uint64_t *pc, struct span stack);

#endif
