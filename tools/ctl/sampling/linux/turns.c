#include "tools/ctl/sampling/linux/turns.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SHORT_TURN_NS = 100000, LONG_TURN_NS = 20000000 };

enum { HURRIED_ROUNDS = 50 };

/* With long turns, a busy thread on our processor keeps us waiting for many rounds. No request to a
 * server takes so long. */
enum { STARVED_NS = 2000000, ROUNDS_AFTER_STARVING = 300 };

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

void turns_init(struct turns *turns)
{
    cpu_set_t allowed;
    *turns = (struct turns){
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
    close(turns->descriptor);
    close(turns->own_counters);
}

void turns_hurry(struct turns *turns)
{
    turns->hurried_rounds = HURRIED_ROUNDS;
}

void turns_give_way(const struct turns *turns)
{
    if (!turns->are_short)
        sched_yield();
}

/* The second field is the time for which we have waited for a processor. */
static bool was_starved(struct turns *turns)
{
    char text[96] = "";
    if (pread(turns->own_counters, text, sizeof text - 1, 0) <= 0)
        return false;
    uint64_t before_ns = turns->waited_ns;
    turns->waited_ns = strtoull(text + strcspn(text, " "), NULL, 10);
    return turns->waited_ns > before_ns + STARVED_NS;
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
    turns->prompt_rounds = was_starved(turns) ? ROUNDS_AFTER_STARVING
                                              : turns->prompt_rounds - (turns->prompt_rounds > 0);
    bool is_crowded = turns->hurried_rounds || turns->prompt_rounds ||
                      __builtin_popcount(turns->crowded) >= LEAST_CROWDED_ROUNDS;
    if (is_crowded != turns->are_short)
        turns_ask_for(is_crowded);
    turns->are_short = is_crowded;
}
