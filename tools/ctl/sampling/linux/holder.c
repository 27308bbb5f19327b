#include "tools/ctl/sampling/linux/holder.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "tools/ctl/sampling/linux/turns.h"
#include "tools/platform/clock.h"

enum { UNCLAIMED_NS = 6000, CLAIMED_NS = 40000 };

/* The rest of `state` counts the settings, so that the holder notices a new time. */
enum { SET, HOLDING, CLAIMED, OVER, ENDING, STEPS = 8 };

struct holder {
    pthread_t thread;
    _Atomic uint32_t state;
    _Atomic uint64_t due_ns, later_ns;
    int timers[2];
};

static void spin_while(struct holder *holder, uint32_t state, uint64_t most_ns)
{
    for (uint64_t end_ns = now_ns() + most_ns; holder->state == state && now_ns() < end_ns;)
        continue;
}

static bool step(struct holder *holder, uint32_t setting, uint32_t from, uint32_t to)
{
    from += setting;
    return atomic_compare_exchange_strong(&holder->state, &from, setting + to);
}

static void hold(struct holder *holder, uint32_t setting)
{
    if (!step(holder, setting, SET, HOLDING))
        return;
    spin_while(holder, setting + HOLDING, UNCLAIMED_NS);
    if (step(holder, setting, HOLDING, OVER))
        return;
    spin_while(holder, setting + CLAIMED, CLAIMED_NS);
    step(holder, setting, CLAIMED, OVER);
}

/* The kernel runs a timer on the processor that set it. Setting the earliest timer there programs
 * the hardware, which takes 5 µs in a virtual machine. So one that nobody reads is set a hold
 * ahead, and is programmed by the interrupt that comes before it. */
static void *run(void *context)
{
    struct holder *holder = context;
    prctl(PR_SET_TIMERSLACK, 1UL);
    turns_ask_for(true);
    for (uint32_t state; (state = holder->state) != ENDING;) {
        uint64_t ns = state % STEPS == SET ? holder->due_ns : 0;
        struct timespec due = turns_time_of(ns);
        if (ns)
            timerfd_settime(holder->timers[state / STEPS % 2], TFD_TIMER_ABSTIME,
                            &(struct itimerspec){.it_value = turns_time_of(holder->later_ns)},
                            NULL);
        if (syscall(SYS_futex, &holder->state, FUTEX_WAIT_BITSET | FUTEX_PRIVATE_FLAG, state,
                    ns ? &due : NULL, NULL, FUTEX_BITSET_MATCH_ANY) != 0 &&
            errno == ETIMEDOUT)
            hold(holder, state);
    }
    return NULL;
}

static void change(struct holder *holder, uint32_t state)
{
    uint32_t before = atomic_exchange(&holder->state, state) % STEPS;
    if (before != HOLDING && before != CLAIMED)
        syscall(SYS_futex, &holder->state, FUTEX_WAKE | FUTEX_PRIVATE_FLAG, 1);
}

struct holder *holder_create(int processor)
{
    struct holder *holder = malloc(sizeof *holder);
    if (!holder)
        return NULL;
    *holder = (struct holder){.state = OVER};
    if (!turns_start_thread(&holder->thread, run, holder)) {
        free(holder);
        return NULL;
    }
    for (size_t i = 0; i < 2; i++)
        holder->timers[i] = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (turns_pin_thread(holder->thread, processor))
        return holder;
    holder_destroy(holder);
    return NULL;
}

void holder_destroy(struct holder *holder)
{
    if (!holder)
        return;
    change(holder, ENDING);
    turns_join_thread(holder->thread);
    for (size_t i = 0; i < 2; i++)
        close(holder->timers[i]);
    free(holder);
}

void holder_set(struct holder *holder, uint64_t due_ns, uint64_t later_ns)
{
    uint32_t state = holder->state;
    if (!due_ns && state % STEPS == OVER)
        return;
    holder->due_ns = due_ns;
    holder->later_ns = later_ns;
    change(holder, state - state % STEPS + STEPS + (due_ns ? SET : OVER));
}

enum hold holder_claim(struct holder *holder)
{
    uint32_t state = holder->state;
    return state % STEPS == SET                                    ? HOLD_IS_DUE
           : step(holder, state - state % STEPS, HOLDING, CLAIMED) ? HOLD_HAS_BEGUN
                                                                   : HOLD_IS_OVER;
}
