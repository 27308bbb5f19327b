/* The calls with which a program could block SIGBUS or replace the runtime's handler for it.
 * platform/linux/bus_error.h says why the runtime needs that signal. */
#include <pthread.h>

#include "runtime/interpose/linux/interposed.h"
#include "runtime/platform/linux/bus_error.h"

INTERPOSED int sigaction(int sig, const struct sigaction *restrict act,
                         struct sigaction *restrict oact)
{
    return bus_error_sigaction(sig, act, oact);
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, earlier;
    return bus_error_sigaction(number, &action, &earlier) == 0 ? earlier.sa_handler : SIG_ERR;
}

#ifdef __GLIBC__

INTERPOSED sighandler_t signal(int sig, sighandler_t handler)
{
    if (sig == SIGBUS && handler != SIG_ERR)
        return set_handler(sig, handler, SA_RESTART);
    return (interposed_next.signal ? interposed_next.signal : ssignal)(sig, handler);
}

/* A program that is compiled with -std=c11 calls this for `signal`. */
INTERPOSED sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return sig == SIGBUS && handler != SIG_ERR
               ? set_handler(sig, handler, SA_RESETHAND | SA_NODEFER)
               : sysv_signal(sig, handler);
}

#else

/* musl has no second name for this function, and does no more in it. */
INTERPOSED sighandler_t signal(int sig, sighandler_t handler)
{
    return sig != SIGBUS && interposed_next.signal ? interposed_next.signal(sig, handler)
                                                   : set_handler(sig, handler, SA_RESTART);
}

#endif

INTERPOSED int sigprocmask(int how, const sigset_t *restrict set, sigset_t *restrict oset)
{
    return (int)library_result(bus_error_sigprocmask(how, set, oset));
}

INTERPOSED int pthread_sigmask(int how, const sigset_t *restrict newmask,
                               sigset_t *restrict oldmask)
{
    return (int)-bus_error_sigprocmask(how, newmask, oldmask);
}
