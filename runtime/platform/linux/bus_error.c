#include "runtime/platform/linux/bus_error.h"

#include <string.h>
#include <ucontext.h>

#include "runtime/platform/lasting.h"
#include "runtime/platform/linux/mappings.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"
#include "runtime/platform/thread_local.h"

#define library_sigaction (bus_error_next_sigaction ? bus_error_next_sigaction : sigaction_of_libc)

int (*bus_error_next_sigaction)(int, const struct sigaction *, struct sigaction *);

#define BIT_OF(number) ((uint64_t)1 << ((number)-1))

/* The C library keeps the first real-time signal for itself, and lets no program block it. */
enum { LIBRARY_SIGNAL = 32 };

static LASTING bool (*_Atomic rescue)(uintptr_t address);

/* A handler reads one of the two while the program replaces the other. */
static LASTING struct sigaction actions[2];
static LASTING _Atomic unsigned latest_action;

/* The program's action when the runtime took the signal. */
static LASTING struct kernel_action {
    uintptr_t handler, flags, restorer, mask;
} first_action;

/* The signals during whose handlers the program wants SIGBUS blocked. */
static _Atomic uint64_t blocking_signals;

/* SIGBUS is never really blocked, so the mask cannot tell whether the program wants it to be. But
 * programs that block it nearly always block all signals. So the wish is read from a signal that
 * nothing uses, which threads inherit and handlers restore, unless this says that the two differ.
 */
enum { WITNESS = SIGSTKFLT };
static THREAD_LOCAL bool wish_differs;

static uint64_t word_of(const sigset_t *mask)
{
    uint64_t word;
    memcpy(&word, mask, sizeof word);
    return word;
}

static void set_word(sigset_t *mask, uint64_t word)
{
    memcpy(mask, &word, sizeof word);
}

static bool is_wished_blocked(uint64_t real_mask)
{
    return real_mask & BIT_OF(SIGBUS) || !(real_mask & BIT_OF(WITNESS)) == wish_differs;
}

static uint64_t current_mask(void)
{
    uint64_t mask = 0;
    machine_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)&mask, KERNEL_SIGSET_BYTES, 0, 0);
    return mask;
}

static void send_again(const siginfo_t *info)
{
    long pid = SYSCALL(SYS_getpid);
    if (info->si_code == SI_TKILL || info->si_code > 0)
        SYSCALL(SYS_tgkill, pid, SYSCALL(SYS_gettid), SIGBUS);
    else if (SYSCALL(SYS_rt_sigqueueinfo, pid, SIGBUS, info) != 0)
        SYSCALL(SYS_kill, pid, SIGBUS);
}

static bool mend_own_mapping(uintptr_t address)
{
    struct mapping own = mappings_next(address);
    if (own.start > address)
        return false;
    /* Another thread may have mended it since the fault. */
    if (!own.is_of_file)
        return true;
    /* The hidden thread has no storage for os_block_signals. Returning restores the mask. */
    uint64_t others = ~BIT_OF(SIGBUS);
    SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &others, 0, KERNEL_SIGSET_BYTES);
    return rescue(address) || os_stop_sharing((void *)own.start, own.end - own.start);
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    bool is_fault = info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
    if (info->si_code == BUS_ADRERR && mend_own_mapping((uintptr_t)info->si_addr))
        return;
    sigset_t *mask = &((ucontext_t *)context)->uc_sigmask;
    if (!is_fault && (word_of(mask) & BIT_OF(LIBRARY_SIGNAL) || is_wished_blocked(word_of(mask)))) {
        uint64_t bus = BIT_OF(SIGBUS);
        SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, &bus, 0, KERNEL_SIGSET_BYTES);
        set_word(mask, word_of(mask) | bus);
        send_again(info);
        return;
    }
    struct sigaction *action = &actions[latest_action % 2];
    void (*plain)(int) = action->sa_handler;
    void (*detailed)(int, siginfo_t *, void *) = action->sa_sigaction;
    if (plain == SIG_IGN && !is_fault)
        return;
    if (plain == SIG_DFL || plain == SIG_IGN) {
        /* A fault comes again on return, so that the core dump shows its place. */
        static const uintptr_t default_action[4];
        SYSCALL(SYS_rt_sigaction, SIGBUS, default_action, 0, KERNEL_SIGSET_BYTES);
        send_again(info);
        return;
    }
    if ((unsigned)action->sa_flags & SA_RESETHAND)
        action->sa_handler = SIG_DFL;
    if (action->sa_flags & SA_SIGINFO)
        detailed(number, info, context);
    else
        plain(number);
}

static int take_signal_for(const struct sigaction *action)
{
    struct sigaction own = *action;
    bool is_handled = action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
    own.sa_sigaction = on_bus_error;
    own.sa_flags = (action->sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER)) | SA_SIGINFO |
                   (is_handled ? 0 : SA_RESTART);
    actions[(latest_action + 1) % 2] = *action;
    latest_action++;
    return library_sigaction(SIGBUS, &own, NULL);
}

static void take_signal(void *unused)
{
    (void)unused;
    struct sigaction action;
    if (library_sigaction(SIGBUS, NULL, &action) == 0)
        take_signal_for(&action);
}

/* Under this option a JVM prints a page of warnings if its handler is replaced. */
static bool is_checked_by_host(void)
{
    struct buffer arguments = {0};
    os_arguments(&arguments);
    bool is_checked = text_after(buffer_span(&arguments), "-Xcheck:jni").data != NULL;
    buffer_deinit(&arguments);
    return is_checked;
}

void os_guard_mappings(bool (*rescue_address)(uintptr_t))
{
    if (rescue || is_checked_by_host())
        return;
    SYSCALL(SYS_rt_sigaction, SIGBUS, 0, &first_action, KERNEL_SIGSET_BYTES);
    linux_call_library(take_signal, NULL);
    rescue = rescue_address;
}

/* A handler that the program has set meanwhile may pass signals on to ours, which then stays. */
void bus_error_give_back(void)
{
    struct kernel_action now = {0};
    SYSCALL(SYS_rt_sigaction, SIGBUS, 0, &now, KERNEL_SIGSET_BYTES);
    if (now.handler != (uintptr_t)on_bus_error)
        return;
    SYSCALL(SYS_rt_sigaction, SIGBUS, &first_action, 0, KERNEL_SIGSET_BYTES);
    rescue = NULL;
}

static THREAD_LOCAL bool is_admitted;

const bool *bus_error_admission(void)
{
    return &is_admitted;
}

/* A thread may have inherited a mask that really blocks the signal. Any later such mask is that of
 * a handler, or holds back a pending signal, and stays. */
uint64_t os_admit_faults(uint64_t mask)
{
    if (!rescue || is_admitted || !(mask & BIT_OF(SIGBUS)))
        return mask;
    is_admitted = true;
    wish_differs = !(mask & BIT_OF(WITNESS));
    return mask & ~BIT_OF(SIGBUS);
}

int bus_error_sigaction(int number, const struct sigaction *action, struct sigaction *earlier)
{
    if (!rescue || number < 1 || number > 8 * KERNEL_SIGSET_BYTES)
        return library_sigaction(number, action, earlier);
    struct sigaction given = action ? *action : (struct sigaction){0};
    if (number == SIGBUS) {
        if (earlier)
            *earlier = actions[latest_action % 2];
        return action ? take_signal_for(&given) : 0;
    }
    uint64_t mask = word_of(&given.sa_mask);
    set_word(&given.sa_mask, mask & ~BIT_OF(SIGBUS));
    if (library_sigaction(number, action ? &given : NULL, earlier) != 0)
        return -1;
    if (earlier && blocking_signals & BIT_OF(number))
        set_word(&earlier->sa_mask, word_of(&earlier->sa_mask) | BIT_OF(SIGBUS));
    if (action && mask & BIT_OF(SIGBUS))
        blocking_signals |= BIT_OF(number);
    else if (action)
        blocking_signals &= ~BIT_OF(number);
    return 0;
}

long bus_error_sigprocmask(int how, const sigset_t *mask, sigset_t *earlier)
{
    const uint64_t bus = BIT_OF(SIGBUS), both = bus | BIT_OF(WITNESS);
    uint64_t given = mask ? word_of(mask) & ~(BIT_OF(SIGRTMIN) - BIT_OF(LIBRARY_SIGNAL)) : 0;
    bool is_virtual = rescue && (unsigned)how <= SIG_SETMASK, differed = wish_differs;
    /* A pending signal arrives inside the system call, and must find the new wish. */
    if (is_virtual && mask && (how == SIG_SETMASK || given & both)) {
        uint64_t wished = 0;
        if (how != SIG_SETMASK && (given & both) != both) {
            wished = current_mask();
            wished |= is_wished_blocked(wished) ? bus : 0;
        }
        wished = how == SIG_UNBLOCK ? wished & ~given : wished | given;
        wish_differs = (wished & both) != 0 && (wished & both) != both;
    }
    uint64_t passed = is_virtual && how != SIG_UNBLOCK ? given & ~bus : given;
    long result = machine_syscall(SYS_rt_sigprocmask, how, mask ? (long)&passed : 0, (long)earlier,
                                  KERNEL_SIGSET_BYTES, 0, 0);
    if (result == 0 && earlier && is_virtual && !(word_of(earlier) & BIT_OF(WITNESS)) == differed)
        set_word(earlier, word_of(earlier) | bus);
    return result;
}

void bus_error_hand_over(bool is_to_program)
{
    const uint64_t bus = BIT_OF(SIGBUS);
    const struct sigaction *action = &actions[latest_action % 2];
    if (!rescue)
        return;
    if (is_wished_blocked(current_mask()))
        SYSCALL(SYS_rt_sigprocmask, is_to_program ? SIG_BLOCK : SIG_UNBLOCK, &bus, 0,
                KERNEL_SIGSET_BYTES);
    if (action->sa_handler == SIG_IGN && is_to_program)
        library_sigaction(SIGBUS, action, NULL);
    else if (action->sa_handler == SIG_IGN)
        take_signal_for(action);
}
