#include "tools/ctl/sampling/linux/turns.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SHORT_TURN_NS = 100000, LONG_TURN_NS = 20000000 };

enum { HURRIED_ROUNDS = 50 };

/* Of the latest 16. A server that works in bursts fills all processors now and then. */
enum { LEAST_CROWDED_ROUNDS = 14 };

static void ask_for(struct turns *turns, bool are_short)
{
    turns->are_short = are_short;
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
        .processors = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1,
        .crowded = UINT16_MAX};
    ask_for(turns, true);
}

void turns_deinit(struct turns *turns)
{
    if (turns->processors)
        close(turns->descriptor);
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
    bool is_crowded =
        turns->hurried_rounds || __builtin_popcount(turns->crowded) >= LEAST_CROWDED_ROUNDS;
    if (is_crowded != turns->are_short)
        ask_for(turns, is_crowded);
}
