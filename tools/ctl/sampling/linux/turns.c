#include "tools/ctl/sampling/linux/turns.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "tools/platform/clock.h"

enum { SHORT_TURN_NS = 100000, LONG_TURN_NS = 20000000 };

enum { HURRIED_ROUNDS = 50 };

/* With long turns, a busy thread on our processor keeps us waiting for many rounds. No request to a
 * server takes so long. */
enum { STARVED_NS = 2000000, ROUNDS_AFTER_STARVING = 300, INSISTING_ROUNDS = 1000 };

/* A timer alone does not make a round late. */
enum { LATE_NS = 80000 };

/* A thread that we resume may preempt us, so nudges begin in time for us to finish and go to sleep.
 * They are used for so many rounds after we have waited for as long as lies between two. */
enum { NUDGE_LEAD_NS = 250000, NUDGE_INTERVAL_NS = 150000, NUDGED_ROUNDS = 300 };

enum { STACK_BYTES = 256 << 10 };

/* Of the latest 16. A server that works in bursts fills all processors now and then. */
enum { LEAST_CROWDED_ROUNDS = 14 };

void turns_ask_for(bool are_short)
{
    struct {
        uint32_t bytes, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t turn_ns, deadline_ns, period_ns;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.turn_ns = are_short ? SHORT_TURN_NS : LONG_TURN_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

struct timespec turns_time_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

bool turns_start_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all, before;
    pthread_attr_t attributes;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int error = pthread_create(thread, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !error;
}

bool turns_pin_thread(pthread_t thread, int processor)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)processor, &only);
    return pthread_setaffinity_np(thread, sizeof only, &only) == 0;
}

/* A real-time thread may keep a pinned one from its processor for ever. */
void turns_join_thread(pthread_t thread)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        pthread_setaffinity_np(thread, sizeof allowed, &allowed);
    pthread_join(thread, NULL);
}

static void *nudge(void *context)
{
    struct nudger *nudger = context;
    turns_ask_for(true);
    for (uint64_t count; !nudger->is_ending && read(nudger->timer, &count, sizeof count) > 0;)
        continue;
    return NULL;
}

/* 0 stands for never. */
static void set_nudges(struct nudger *nudger, uint64_t first_ns)
{
    if (first_ns || nudger->is_set)
        timerfd_settime(nudger->timer, TFD_TIMER_ABSTIME,
                        &(struct itimerspec){{0, NUDGE_INTERVAL_NS}, turns_time_of(first_ns)},
                        NULL);
    nudger->is_set = first_ns != 0;
}

static void nudge_here(struct nudger *nudger, uint64_t first_ns)
{
    int processor = sched_getcpu();
    nudger->exists = nudger->exists || turns_start_thread(&nudger->thread, nudge, nudger);
    if (nudger->exists && nudger->processor != processor)
        turns_pin_thread(nudger->thread, processor);
    nudger->processor = processor;
    set_nudges(nudger, first_ns);
}

void turns_init(struct turns *turns)
{
    cpu_set_t allowed;
    *turns = (struct turns){
        .nudger = {.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), .processor = -1},
        .descriptor = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
        .own_counters = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC),
        .processors = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1,
        .crowded = UINT16_MAX,
        .are_short = true};
    turns_ask_for(true);
}

void turns_deinit(struct turns *turns)
{
    if (!turns->processors)
        return;
    turns->nudger.is_ending = true;
    set_nudges(&turns->nudger, 1);
    if (turns->nudger.exists)
        turns_join_thread(turns->nudger.thread);
    close(turns->nudger.timer);
    close(turns->descriptor);
    close(turns->own_counters);
}

void turns_hurry(struct turns *turns)
{
    turns->hurried_rounds = HURRIED_ROUNDS;
}

void turns_insist(struct turns *turns)
{
    turns->prompt_rounds = INSISTING_ROUNDS;
}

void turns_give_way(const struct turns *turns)
{
    if (!turns->are_short)
        sched_yield();
}

/* The second field is the time for which we have waited for a processor. */
static uint64_t read_new_wait(struct turns *turns)
{
    char text[96] = "";
    if (pread(turns->own_counters, text, sizeof text - 1, 0) <= 0)
        return 0;
    uint64_t before_ns = turns->waited_ns;
    turns->waited_ns = strtoull(text + strcspn(text, " "), NULL, 10);
    return turns->waited_ns - before_ns;
}

static void count_down(unsigned *rounds, bool starts_anew, unsigned all_rounds)
{
    *rounds = starts_anew && *rounds <= all_rounds ? all_rounds : *rounds - (*rounds > 0);
}

bool turns_begin_round(struct turns *turns, uint64_t awaited_ns, uint64_t next_ns)
{
    uint64_t waited_ns = read_new_wait(turns);
    bool is_late = waited_ns > LATE_NS && now_ns() > awaited_ns + LATE_NS;
    count_down(&turns->prompt_rounds, waited_ns > STARVED_NS, ROUNDS_AFTER_STARVING);
    count_down(&turns->nudged_rounds, waited_ns > NUDGE_INTERVAL_NS, NUDGED_ROUNDS);
    if (turns->are_short && turns->nudged_rounds)
        nudge_here(&turns->nudger,
                   greatest(less(next_ns, NUDGE_LEAD_NS), now_ns() + NUDGE_INTERVAL_NS));
    else
        turns_pause(turns);
    return is_late;
}

void turns_await_round(struct turns *turns, uint64_t due_ns)
{
    if (turns->nudger.is_set)
        nudge_here(&turns->nudger, due_ns + LATE_NS);
}

void turns_pause(struct turns *turns)
{
    set_nudges(&turns->nudger, 0);
}

/* The fourth field counts the threads that run or are ready to, among them the sampler. */
void turns_update(struct turns *turns)
{
    char text[128] = "";
    if (pread(turns->descriptor, text, sizeof text - 1, 0) <= 0)
        return;
    text[strcspn(text, "/")] = '\0';
    const char *field = strrchr(text, ' ');
    turns->crowded =
        (uint16_t)(turns->crowded << 1 | (!field || strtol(field, NULL, 10) > turns->processors));
    turns->hurried_rounds -= turns->hurried_rounds > 0;
    bool is_crowded = turns->hurried_rounds || turns->prompt_rounds ||
                      __builtin_popcount(turns->crowded) >= LEAST_CROWDED_ROUNDS;
    if (is_crowded != turns->are_short)
        turns_ask_for(is_crowded);
    turns->are_short = is_crowded;
}
