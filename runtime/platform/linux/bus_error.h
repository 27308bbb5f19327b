/* A mapped file raises SIGBUS once it has been cut short, or when its file system has no room to
 * copy a page that is written. The runtime takes that signal for its own mappings, and passes any
 * other on as the program has asked. The program is shown the action and the mask that it set. */
#ifndef RUNTIME_PLATFORM_LINUX_BUS_ERROR_H
#define RUNTIME_PLATFORM_LINUX_BUS_ERROR_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* The next definition of sigaction after the runtime's, if that is known. */
extern int (*bus_error_next_sigaction)(int, const struct sigaction *, struct sigaction *);

/* The C library's own, by its second name. The usual one leads to the runtime itself. */
int sigaction_of_libc(int number, const struct sigaction *action,
                      struct sigaction *earlier) __asm__("__sigaction");

/* These stand for the C library's functions. The first returns as that does, and the second as a
 * system call. */
int bus_error_sigaction(int number, const struct sigaction *action, struct sigaction *earlier);
long bus_error_sigprocmask(int how, const sigset_t *mask, sigset_t *earlier);

/* The calling thread's flag that says that it had the signal blocked, until the runtime came. */
const bool *bus_error_admission(void);

/* After a detach, gives the signal its earlier action again. */
void bus_error_give_back(void);

/* Before an exec, makes the signal really blocked or ignored if the program wants that, since the
 * new program inherits both. After a failed exec it takes the signal back. */
void bus_error_hand_over(bool is_to_program);

#endif
