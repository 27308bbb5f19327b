/* The calls with which a program could block SIGBUS or replace the runtime's handler for it.
 * platform/linux/bus_error.h says why the runtime needs that signal. They are interposed only with
 * glibc, which has second names under which its own functions can still be reached. */
#include <pthread.h>

#include "runtime/interpose/linux/interposed.h"
#include "runtime/platform/linux/bus_error.h"

#ifdef __GLIBC__

INTERPOSED int sigaction(int sig, const struct sigaction *restrict act,
                         struct sigaction *restrict oact)
{
    return bus_error_sigaction(sig, act, oact);
}

static sighandler_t handle_bus_error(sighandler_t handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, earlier;
    return bus_error_sigaction(SIGBUS, &action, &earlier) == 0 ? earlier.sa_handler : SIG_ERR;
}

INTERPOSED sighandler_t signal(int sig, sighandler_t handler)
{
    if (sig == SIGBUS && handler != SIG_ERR)
        return handle_bus_error(handler, SA_RESTART);
    return (interposed_next.signal ? interposed_next.signal : ssignal)(sig, handler);
}

/* A program that is compiled with -std=c11 calls this for `signal`. */
INTERPOSED sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return sig == SIGBUS && handler != SIG_ERR
               ? handle_bus_error(handler, SA_RESETHAND | SA_NODEFER)
               : sysv_signal(sig, handler);
}

INTERPOSED int sigprocmask(int how, const sigset_t *restrict set, sigset_t *restrict oset)
{
    return (int)library_result(bus_error_sigprocmask(how, set, oset));
}

INTERPOSED int pthread_sigmask(int how, const sigset_t *restrict newmask,
                               sigset_t *restrict oldmask)
{
    return (int)-bus_error_sigprocmask(how, newmask, oldmask);
}

#endif
